package io.millrace.wire.api;

import org.apache.kafka.common.protocol.ApiKeys;

/** An API and the versions of it that are served, both ends included. */
public record ApiSpec(ApiKeys key, int oldestVersion, int newestVersion) {
    public boolean serves(int version) {
        return oldestVersion <= version && version <= newestVersion;
    }
}
