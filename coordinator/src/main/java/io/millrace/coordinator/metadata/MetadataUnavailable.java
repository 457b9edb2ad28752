package io.millrace.coordinator.metadata;

/** The store did not answer in time. The change may have been made, and may yet be. */
public final class MetadataUnavailable extends RuntimeException {
    MetadataUnavailable(String cause) {
        super(
                "The metadata store did not confirm the change (" + cause
                        + "). It may still take effect: check etcd's health and the broker's disk, then look before trying again.");
    }
}
