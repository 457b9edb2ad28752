package io.millrace.server.api.cluster;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.wire.server.AdvertisedFeature;
import io.millrace.wire.server.AdvertisedFeatures;
import java.util.ArrayList;
import java.util.List;

/** The features that ApiVersions reports and UpdateFeatures changes. */
public final class ClusterFeatures {
    /** 4.4-IV2, the level of the release whose protocol is spoken. It says nothing of how metadata is stored here. */
    private static final int KAFKA_4_4 = 33;

    /** Kafka's features, each at the one level that is built. Clients pick protocols by them, and read the release from metadata.version. */
    private static final List<AdvertisedFeature> KAFKA_FEATURES = List.of(
            new AdvertisedFeature("eligible.leader.replicas.version", 1, 1, 1),
            new AdvertisedFeature("group.version", 1, 1, 1),
            new AdvertisedFeature("metadata.version", KAFKA_4_4, KAFKA_4_4, KAFKA_4_4),
            new AdvertisedFeature("share.version", 2, 2, 2),
            new AdvertisedFeature("transaction.version", 2, 2, 2));

    private ClusterFeatures() {}

    public static AdvertisedFeatures of(MetadataImage image) {
        List<AdvertisedFeature> all = new ArrayList<>(KAFKA_FEATURES);
        FeatureLevels.SUPPORTED
                .byName()
                .forEach((name, highest) -> all.add(
                        new AdvertisedFeature(name, 0, highest, image.features().level(name))));
        return new AdvertisedFeatures(image.featuresEpoch(), all);
    }
}
