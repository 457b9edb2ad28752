/** The Kafka APIs of groups and their offsets. */
@NullMarked
package io.millrace.server.api.group;

import org.jspecify.annotations.NullMarked;
