/** Carries transactions between their coordinators and the leaders of their partitions. */
@NullMarked
package io.millrace.server.transaction;

import org.jspecify.annotations.NullMarked;
