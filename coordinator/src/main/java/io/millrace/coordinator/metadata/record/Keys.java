package io.millrace.coordinator.metadata.record;

import org.apache.kafka.common.Uuid;

/** The layout of the store. A key is its kind, then a slash and the name of the thing if there are several. */
public final class Keys {
    public static final String CLUSTER = "cluster";
    public static final String ERA = "era";
    public static final String CONTROLLER = "controller";
    public static final String PRODUCER_IDS = "producer-ids";
    public static final String FEATURES = "features";
    public static final String SUPPORTED_FEATURES = "supported-features/";
    public static final String BROKER_SECRET = "broker-secret";
    public static final String SCRAM_DECOY = "scram-decoy";
    public static final String SCRAM_USERS = "scram-users/";
    public static final String LOGOUTS = "logouts/";
    public static final String BROKERS = "brokers/";
    public static final String ADMISSIONS = "admissions/";
    public static final String TOPICS = "topics/";
    public static final String PARTITIONS = "partitions/";
    public static final String PARTITION_BLOCKS = "partition-blocks/";
    public static final String FAULTS = "faults/";
    public static final String DELETIONS = "deletions/";
    public static final String CONFIGS = "configs/";
    public static final String QUOTAS = "quotas/";
    public static final String REASSIGNMENTS = "reassignments/";
    public static final String DEPARTURES = "departures/";
    public static final String PINS = "pins/";
    public static final String LAST_MOVES = "last-moves/";
    public static final String DRAINS = "drains/";
    public static final String LOADS = "loads/";
    public static final String WITNESSES = "witnesses/";
    public static final String LINKS = "links/";
    public static final String LINKED_TOPICS = "linked-topics/";
    public static final String LINK_STOPS = "link-stops/";
    public static final String LINK_CUT_OVERS = "link-cut-overs/";
    public static final String LINK_REPORTS = "link-reports/";
    public static final String TIERED_TOPICS = "tiered-topics/";
    public static final String TIER_POINTERS = "tier-pointers/";
    public static final String TIER_DELETIONS = "tier-deletions/";
    public static final String BUCKET_CLAIM = "bucket-claim";

    /** Written with every change to a topic or to dynamic settings, and every new replica, so that undoing even a creation shows. */
    public static final String SETTING_EDITS = "setting-edits";

    /** Written whenever a broker is unregistered, so that a transaction can rely on all brokers at once. */
    public static final String UNREGISTRATIONS = "unregistrations";

    public static final String ACLS = "acls/";

    /** Written with every change to an ACL, so that a transaction can rely on all of them at once. */
    public static final String ACL_EDITS = "acl-edits";

    private Keys() {}

    public static String kindOf(String key) {
        int slash = key.indexOf('/');
        return slash < 0 ? key : key.substring(0, slash + 1);
    }

    /** What the keys of one kind start with for all of a topic's partitions. */
    public static String prefix(String kind, Uuid topicId) {
        return kind + topicId + "/";
    }

    public static String of(String kind, TopicIdPartition key) {
        return prefix(kind, key.topicId()) + key.partition();
    }

    public static String partition(TopicIdPartition key) {
        return of(PARTITIONS, key);
    }

    /** The key of the block that a partition belongs to. */
    public static String block(TopicIdPartition key) {
        return of(PARTITION_BLOCKS, PartitionBlock.firstOf(key));
    }

    public static TopicIdPartition parsePartition(String name) {
        int slash = name.indexOf('/');
        return new TopicIdPartition(
                Uuid.fromString(name.substring(0, slash)), Integer.parseInt(name.substring(slash + 1)));
    }

    public static String configs(ConfigScope scope) {
        return CONFIGS + scope.kind() + "/" + scope.name();
    }

    /** The name of a topic that the link has cut over follows this. */
    public static String linkCutOvers(Link link) {
        return LINK_CUT_OVERS + link.id() + "/";
    }

    /** The controller's report. A broker's own findings have its node id after this. */
    public static String linkReport(Link link) {
        return LINK_REPORTS + link.id() + "/";
    }
}
