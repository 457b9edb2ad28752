package io.millrace.server.config;

import java.net.URI;
import java.util.Optional;

/**
 * Where a bucket is, and how to reach it. What is empty is left to the AWS SDK's usual sources.
 *
 * @param prefix empty, or ending in a slash
 */
public record S3Location(
        String bucket, String prefix, Optional<URI> endpoint, Optional<String> region, Optional<AccessKey> keys) {
    public record AccessKey(String id, String secret) {
        @Override
        public String toString() {
            return id;
        }
    }
}
