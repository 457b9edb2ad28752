/** Kafka's APIs, one file each, and what several of them share. */
@NullMarked
package io.millrace.server.api;

import org.jspecify.annotations.NullMarked;
