package io.millrace.compat.harness;

import java.util.Locale;

/** Which broker a cluster runs. Apache Kafka is the reference: an expected value is right if Kafka gives it. */
public enum Product {
    MILLRACE,
    KAFKA;

    /** Millrace, unless the run was started with {@code -Dmillrace.broker=kafka}. */
    public static Product underTest() {
        return valueOf(System.getProperty("millrace.broker", "millrace").toUpperCase(Locale.ROOT));
    }
}
