/** Broker and topic settings: their tables, their checks, and which value is in force. */
@NullMarked
package io.millrace.server.config;

import org.jspecify.annotations.NullMarked;
