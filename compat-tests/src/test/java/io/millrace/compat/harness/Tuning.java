package io.millrace.compat.harness;

/** How far a broker departs from the way its product ships. */
public enum Tuning {
    /** The product's own JVM flags and settings, for measurements. */
    AS_SHIPPED,
    /** A small JVM that starts quickly, and none of Kafka's start-up pauses, for tests. */
    LIGHT
}
