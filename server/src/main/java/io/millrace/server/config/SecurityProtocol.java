package io.millrace.server.config;

/** What a listener asks of its clients before it serves them. */
public enum SecurityProtocol {
    PLAINTEXT,
    SSL,
    SASL_PLAINTEXT,
    SASL_SSL;

    public boolean encrypted() {
        return this == SSL || this == SASL_SSL;
    }

    public boolean needsLogin() {
        return this == SASL_PLAINTEXT || this == SASL_SSL;
    }
}
