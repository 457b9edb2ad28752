/** What no request asks for: admitting brokers, electing leaders and growing the internal topics. */
@NullMarked
package io.millrace.coordinator.controller;

import org.jspecify.annotations.NullMarked;
