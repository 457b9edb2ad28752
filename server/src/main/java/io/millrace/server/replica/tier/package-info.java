/** Remote storage: uploading a leader's segments, committing them, and removing what is no longer needed. */
@NullMarked
package io.millrace.server.replica.tier;

import org.jspecify.annotations.NullMarked;
