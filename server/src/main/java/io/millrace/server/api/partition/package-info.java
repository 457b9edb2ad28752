/** The APIs that look into a partition or act on it, other than Produce and Fetch. */
@NullMarked
package io.millrace.server.api.partition;

import org.jspecify.annotations.NullMarked;
