/** What a broker tells Prometheus and health probes. Plain adders count; Micrometer is loaded by the first scrape. */
@NullMarked
package io.millrace.server.metrics;

import org.jspecify.annotations.NullMarked;
