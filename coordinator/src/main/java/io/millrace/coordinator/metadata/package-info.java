/** What the cluster knows about itself: the records in the store, the image made of them, and how to change them. */
@NullMarked
package io.millrace.coordinator.metadata;

import org.jspecify.annotations.NullMarked;
