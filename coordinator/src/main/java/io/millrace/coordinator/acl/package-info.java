/** Access control lists as values: what one says, and an index that answers for all of them. */
@NullMarked
package io.millrace.coordinator.acl;

import org.jspecify.annotations.NullMarked;
