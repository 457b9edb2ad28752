/** The transaction coordinator: who owns each transactional id, and how each of its transactions ends. */
@NullMarked
package io.millrace.coordinator.transaction;

import org.jspecify.annotations.NullMarked;
