/** The APIs that describe the cluster, and that create, change and delete topics and settings. */
@NullMarked
package io.millrace.server.api.admin;

import org.jspecify.annotations.NullMarked;
