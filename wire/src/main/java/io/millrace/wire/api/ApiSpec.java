package io.millrace.wire.api;

import org.apache.kafka.common.protocol.ApiKeys;

/** An API and the versions of it that are served, both ends included. */
public record ApiSpec(ApiKeys key, int oldestVersion, int newestVersion) {
    /** Brokers send each other an Envelope only once a feature level shows that all serve it. Clients are not told of it. */
    public boolean isAdvertised() {
        return key != ApiKeys.ENVELOPE;
    }

    public boolean serves(int version) {
        return oldestVersion <= version && version <= newestVersion;
    }
}
