/** The APIs of share groups (KIP-932). */
@NullMarked
package io.millrace.server.api.share;

import org.jspecify.annotations.NullMarked;
