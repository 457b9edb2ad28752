package io.millrace.server.config;

import static io.millrace.server.config.def.ValidValues.bool;
import static io.millrace.server.config.def.ValidValues.intBetween;
import static io.millrace.server.config.def.ValidValues.intFrom;
import static io.millrace.server.config.def.ValidValues.list;
import static io.millrace.server.config.def.ValidValues.longFrom;
import static io.millrace.server.config.def.ValidValues.password;
import static io.millrace.server.config.def.ValidValues.path;
import static io.millrace.server.config.def.ValidValues.shortFrom;
import static io.millrace.server.config.def.ValidValues.text;

import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingTable;
import io.millrace.server.config.def.ValidValues;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The broker's general settings; {@link SettingCatalog} lists the other tables. A new one is a line here, read with
 * {@link BrokerConfig#get}; ConfigurationDocTest then writes its row of docs/reference/configuration.md.
 */
public final class BrokerSettings {
    static final SettingTable TABLE = new SettingTable();

    private static final String ASSIGNORS = "org.apache.kafka.coordinator.group.assignor.";
    private static final String RACK_AWARE_SELECTOR = "org.apache.kafka.common.replica.RackAwareReplicaSelector";

    // Identity and storage
    public static final Setting<Integer> NODE_ID =
            add("node.id", intFrom(0), "1", "This broker's number, unique in its cluster.");
    public static final Setting<Integer> BROKER_ID =
            add("broker.id", intFrom(-1), null, "The older name of `node.id`.");
    public static final Setting<String> CLUSTER_ID = add(
            "cluster.id",
            text().where("up to 255 ASCII characters, without quotes", id -> id.matches("\\p{Print}{1,255}")),
            null,
            "The id to give a new cluster; by default a random one. A broker refuses a cluster that has another.");
    public static final Setting<String> RACK = add(
            "broker.rack",
            ValidValues.label(),
            null,
            "The rack or zone. A partition's replicas go to different racks.");
    public static final Setting<List<String>> LOG_DIRS = add(
            "log.dirs",
            list().where(
                            "a list of directories, written out without quotes, ~, variables or a trailing comment",
                            dirs -> !dirs.isEmpty()
                                    && dirs.stream()
                                            .allMatch(dir -> path().parse(dir).isPresent())),
            null,
            "The data directories, one for each [disk](../internals/storage.md#several-disks). Overrides `log.dir`.");
    public static final Setting<List<String>> LOG_DIR = add(
            "log.dir",
            LOG_DIRS.validValues(),
            "./data",
            "The data directory. A relative path starts at the working directory.");

    public static final Setting<List<String>> CORDONED_LOG_DIRS = add(
            "cordoned.log.dirs", list(), "", "Data directories that get no new replicas, unless no other is online.");
    public static final Setting<List<String>> IGNORED_DYNAMIC = add(
            "ignored.dynamic.settings",
            list(),
            "",
            "Settings whose [dynamic](#changing-settings-while-brokers-run) values this broker ignores, so that one which locks everybody out can be deleted.");
    public static final Setting<List<String>> CONFIG_PROVIDERS = add(
            "config.providers",
            list(),
            "env,file,directory",
            "The [providers](#config-providers) that a value may refer to.");

    // Network
    public static final Setting<List<String>> LISTENERS = add(
            "listeners",
            list(),
            "PLAINTEXT://localhost:9092",
            "Where to listen, as `NAME://host:port`. No host means every interface; port 0 picks a free port.");
    public static final Setting<List<String>> ADVERTISED_LISTENERS = add(
            "advertised.listeners",
            list(),
            null,
            "The address that clients are given for each listener. By default its own, or this machine's name.");
    public static final Setting<List<String>> PROTOCOL_MAP = add(
            "listener.security.protocol.map",
            list(),
            "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL",
            "The protocol of each listener name: `PLAINTEXT`, `SSL`, `SASL_PLAINTEXT` or `SASL_SSL`.");
    public static final Setting<String> INTER_BROKER_LISTENER = add(
            "inter.broker.listener.name",
            text(),
            null,
            "The listener that brokers reach each other on. By default `PLAINTEXT`, or else the first.");
    public static final Setting<String> INTER_BROKER_PROTOCOL = add(
            "security.inter.broker.protocol",
            text().where("one of PLAINTEXT, SSL, SASL_PLAINTEXT, SASL_SSL", Listeners::isProtocol),
            null,
            "Picks that listener by its protocol instead.");
    public static final Setting<String> HTTP_LISTENER = add(
            "http.listener",
            text().where(
                            "an http or https URL such as http://127.0.0.1:8080, with a port and no path, or empty",
                            HttpListener::isValid),
            "http://127.0.0.1:8080",
            "Where the [HTTP API](http.md) listens, `http://` or `https://`. Host `0.0.0.0` means every interface; empty turns it off.");
    public static final Setting<List<String>> HTTP_ALLOWED_HOSTS = add(
            "http.allowed.hosts",
            list().where("a list of host names without scheme or port, or *", HttpListener::areHostNames),
            "",
            "Further names that HTTP clients may call this broker by, such as a load balancer's; `*` for any.");
    public static final Setting<Integer> NETWORK_THREADS = add(
            "num.network.threads",
            intBetween(1, 1024),
            null,
            "Event loops, which also do the appending. HTTP has as many of its own. By default one per core.");
    public static final Setting<Integer> REQUEST_MAX_BYTES = add(
            "socket.request.max.bytes",
            intFrom(1),
            "104857600",
            "The largest request. A larger one closes its connection.");
    public static final Setting<Integer> SEND_BUFFER_BYTES =
            add("socket.send.buffer.bytes", intFrom(-1), "-1", "A socket's send buffer; -1 lets the system tune it.");
    public static final Setting<Integer> RECEIVE_BUFFER_BYTES = add(
            "socket.receive.buffer.bytes", intFrom(-1), "-1", "A socket's receive buffer; -1 lets the system tune it.");
    public static final Setting<Long> CONNECTIONS_MAX_IDLE_MS = add(
            "connections.max.idle.ms",
            ValidValues.longOrOff(-1),
            "600000",
            "A connection that is idle this long is closed; -1 for never.");
    public static final Setting<Integer> FETCH_MAX_BYTES = add(
            "fetch.max.bytes",
            intFrom(1024),
            "57671680",
            "The most record bytes in one fetch reply, apart from a larger first batch.");
    public static final Setting<Integer> FETCH_SESSION_SLOTS = add(
            "max.incremental.fetch.session.cache.slots",
            intFrom(0),
            "1000",
            "How many fetch sessions are kept. Further clients send full fetches.");

    // Cluster
    public static final Setting<List<String>> ETCD_ENDPOINTS =
            add("etcd.endpoints", list(), null, "etcd's client URLs. When set, the broker joins a cluster.");
    public static final Setting<String> ETCD_PREFIX = add(
            "etcd.prefix",
            text().where("a key prefix such as /millrace", prefix -> !prefix.isEmpty()),
            "/millrace",
            "Where this cluster's keys live. Clusters that share an etcd each need their own.");
    public static final Setting<String> ETCD_USERNAME =
            add("etcd.username", text(), null, "The etcd user, if etcd requires a login.");
    public static final Setting<String> ETCD_PASSWORD = add("etcd.password", password(), null, "That user's password.");
    public static final Setting<Path> ETCD_CA = add(
            "etcd.ssl.ca.location",
            path(),
            null,
            "A PEM file of the authorities trusted for `https` endpoints. By default the JVM's.");
    public static final Setting<Path> ETCD_CERTIFICATE =
            add("etcd.ssl.certificate.location", path(), null, "A PEM client certificate, if etcd asks for one.");
    public static final Setting<Path> ETCD_KEY =
            add("etcd.ssl.key.location", path(), null, "That certificate's private key, as unencrypted PEM.");
    public static final Setting<Boolean> ETCD_COMPACTION = add(
            "etcd.compaction.enable",
            bool(),
            null,
            "Whether brokers compact etcd's history. By default they do unless another program uses that etcd.");
    public static final Setting<Integer> SESSION_TIMEOUT_MS = add(
            "broker.session.timeout.ms",
            intFrom(1000),
            "4000",
            "How long a frozen or cut-off broker keeps its partitions. A crash is noticed at once.");
    public static final Setting<Integer> HEARTBEAT_INTERVAL_MS = add(
            "broker.heartbeat.interval.ms",
            intFrom(1),
            "500",
            "How often a broker renews its lease; at least twice in each session.");
    public static final Setting<Boolean> CONTROLLED_SHUTDOWN = add(
            "controlled.shutdown.enable",
            bool(),
            "true",
            "Whether a stopping broker first hands its partitions to others.");

    // Replication
    public static final Setting<Long> REPLICA_LAG_TIME_MAX_MS = add(
            "replica.lag.time.max.ms",
            longFrom(1),
            "30000",
            "A follower that has not caught up for this long leaves the in-sync replicas.");
    public static final Setting<Integer> REPLICA_FETCH_WAIT_MAX_MS = add(
            "replica.fetch.wait.max.ms",
            intFrom(0),
            "500",
            "How long a follower's fetch waits when there is nothing new.");
    public static final Setting<Integer> REPLICA_FETCH_MAX_BYTES = add(
            "replica.fetch.max.bytes",
            intFrom(0),
            "1048576",
            "The most that a follower fetches of one partition at a time.");
    public static final Setting<Integer> REPLICA_FETCH_RESPONSE_MAX_BYTES = add(
            "replica.fetch.response.max.bytes",
            intFrom(0),
            "10485760",
            "The most that a follower fetches in one request.");
    public static final Setting<Integer> REPLICA_FETCHERS =
            add("num.replica.fetchers", intBetween(1, 1024), "1", "Fetch connections to each other broker.");
    public static final Setting<String> REPLICA_SELECTOR = add(
            "replica.selector.class",
            text().where(RACK_AWARE_SELECTOR + " or empty", List.of(RACK_AWARE_SELECTOR, "")::contains),
            RACK_AWARE_SELECTOR,
            "Lets a consumer with `client.rack` read from a follower in its rack; empty turns that off.");

    // Topics
    public static final Setting<Integer> NUM_PARTITIONS =
            add("num.partitions", intFrom(1), "1", "Partitions of a topic created without a count.");
    public static final Setting<Integer> DEFAULT_REPLICATION_FACTOR = add(
            "default.replication.factor",
            intBetween(1, Short.MAX_VALUE),
            null,
            "Replicas of a topic created without a count. By default 1 alone and 3 with etcd.");
    public static final Setting<Boolean> AUTO_CREATE_TOPICS =
            add("auto.create.topics.enable", bool(), "true", "Whether a client's first use of a topic creates it.");
    public static final Setting<Boolean> DELETE_TOPICS =
            add("delete.topic.enable", bool(), "true", "Whether topics can be deleted.");
    public static final Setting<Integer> DESCRIBE_PARTITIONS_LIMIT = add(
            "max.request.partition.size.limit", intFrom(1), "2000", "Partitions in one page of a topic description.");
    public static final Setting<Long> RETENTION_CHECK_INTERVAL_MS =
            add("log.retention.check.interval.ms", longFrom(1), "300000", "How often retention is applied.");
    public static final Setting<Long> CLEANER_BACKOFF_MS =
            add("log.cleaner.backoff.ms", longFrom(0), "15000", "How long compaction rests when it has nothing to do.");
    public static final Setting<Integer> PRODUCER_ID_EXPIRATION_MS = add(
            "producer.id.expiration.ms",
            intFrom(1),
            "86400000",
            "How long a partition remembers a silent producer's sequence numbers.");

    // Groups
    public static final Setting<Integer> GROUP_MAX_COUNT = add(
            "group.max.count",
            intFrom(1),
            "100000",
            "The most groups that one broker coordinates. A further one is refused.");
    public static final Setting<Integer> GROUP_MAX_METADATA_BYTES = add(
            "group.max.metadata.bytes",
            intBetween(1, 32 << 20),
            "8388608",
            "The most that one group's subscriptions may add up to, and again its assignments.");
    public static final Setting<Integer> GROUP_MAX_SIZE = add(
            "group.max.size",
            intFrom(1),
            "10000",
            "The most members of a classic group, counting those that are still joining.");
    public static final Setting<Integer> GROUP_MIN_SESSION_TIMEOUT_MS = add(
            "group.min.session.timeout.ms",
            intFrom(0),
            "6000",
            "The shortest session that a classic member may ask for.");
    public static final Setting<Integer> GROUP_MAX_SESSION_TIMEOUT_MS = add(
            "group.max.session.timeout.ms",
            intFrom(1),
            "1800000",
            "The longest session that a classic member may ask for.");
    public static final Setting<Integer> GROUP_INITIAL_REBALANCE_DELAY_MS = add(
            "group.initial.rebalance.delay.ms",
            ValidValues.intOrOff(0),
            "250",
            "How long an empty classic group waits for a further member before it first assigns.");
    public static final Setting<Integer> CONSUMER_MAX_SIZE = add(
            "group.consumer.max.size", intFrom(1), "10000", "The most members of a `group.protocol=consumer` group.");
    public static final Setting<List<String>> CONSUMER_ASSIGNORS = add(
            "group.consumer.assignors",
            ValidValues.listOf("uniform", "range")
                    .where("uniform, range or both", names -> !names.isEmpty())
                    .parsedBy(text -> ValidValues.split(text.replace(ASSIGNORS + "UniformAssignor", "uniform")
                            .replace(ASSIGNORS + "RangeAssignor", "range"))),
            "uniform,range",
            "The assignors that such a group may use; the first is its default.");
    public static final Setting<String> CONSUMER_MIGRATION_POLICY = add(
            "group.consumer.migration.policy",
            text().where(
                            "one of bidirectional, upgrade, downgrade, disabled",
                            policy -> policy.matches("(?i)bidirectional|upgrade|downgrade|disabled")),
            "bidirectional",
            "Which ways a group may change its protocol while it has members.");
    public static final Setting<Integer> CONSUMER_SESSION_TIMEOUT_MS = add(
            "group.consumer.session.timeout.ms",
            intFrom(1),
            "45000",
            "How long a silent member of a consumer group keeps its partitions.");
    public static final Setting<Integer> CONSUMER_MIN_SESSION_TIMEOUT_MS = add(
            "group.consumer.min.session.timeout.ms",
            intFrom(1),
            "45000",
            "The lowest that a group's own `consumer.session.timeout.ms` may be.");
    public static final Setting<Integer> CONSUMER_MAX_SESSION_TIMEOUT_MS =
            add("group.consumer.max.session.timeout.ms", intFrom(1), "60000", "The highest that it may be.");
    public static final Setting<Integer> CONSUMER_HEARTBEAT_INTERVAL_MS = add(
            "group.consumer.heartbeat.interval.ms",
            intFrom(1),
            "5000",
            "How often a member of a consumer group is to send a heartbeat.");
    public static final Setting<Integer> CONSUMER_MIN_HEARTBEAT_INTERVAL_MS = add(
            "group.consumer.min.heartbeat.interval.ms",
            intFrom(1),
            "5000",
            "The lowest that a group's own `consumer.heartbeat.interval.ms` may be.");
    public static final Setting<Integer> CONSUMER_MAX_HEARTBEAT_INTERVAL_MS =
            add("group.consumer.max.heartbeat.interval.ms", intFrom(1), "15000", "The highest that it may be.");
    public static final Setting<Integer> CONSUMER_ASSIGNMENT_INTERVAL_MS = add(
            "group.consumer.assignment.interval.ms",
            intFrom(0),
            "1000",
            "The least time between two assignments of a consumer group.");
    public static final Setting<Integer> CONSUMER_MIN_ASSIGNMENT_INTERVAL_MS = add(
            "group.consumer.min.assignment.interval.ms",
            intFrom(0),
            "0",
            "The lowest that a group's own `consumer.assignment.interval.ms` may be.");
    public static final Setting<Integer> CONSUMER_MAX_ASSIGNMENT_INTERVAL_MS =
            add("group.consumer.max.assignment.interval.ms", intFrom(0), "15000", "The highest that it may be.");
    public static final Setting<Integer> OFFSET_METADATA_MAX_BYTES = add(
            "offset.metadata.max.bytes",
            intFrom(0),
            "4096",
            "The longest note that a client may commit with an offset.");
    public static final Setting<Integer> OFFSETS_RETENTION_MINUTES = add(
            "offsets.retention.minutes",
            intFrom(1),
            "10080",
            "How long offsets are kept once no member reads their topic.");
    public static final Setting<Long> OFFSETS_RETENTION_CHECK_INTERVAL_MS = add(
            "offsets.retention.check.interval.ms",
            longFrom(1),
            "600000",
            "How often expired offsets and empty groups are removed.");
    public static final Setting<Integer> OFFSETS_PARTITIONS = add(
            "offsets.topic.num.partitions",
            intBetween(1, 10_000),
            "50",
            "Partitions of `__consumer_offsets`, fixed once it exists.");
    public static final Setting<Integer> OFFSETS_REPLICAS = add(
            "offsets.topic.replication.factor",
            shortFrom(1),
            "3",
            "The replicas that `__consumer_offsets` grows to as brokers join.");
    public static final Setting<Integer> OFFSETS_SEGMENT_BYTES = add(
            "offsets.topic.segment.bytes", intFrom(1 << 20), "104857600", "The segment size of `__consumer_offsets`.");

    // Transactions
    public static final Setting<Integer> TRANSACTION_MAX_TIMEOUT_MS = add(
            "transaction.max.timeout.ms",
            intFrom(1),
            "900000",
            "The longest `transaction.timeout.ms` a producer may ask for.");
    public static final Setting<Integer> TRANSACTIONAL_ID_EXPIRATION_MS = add(
            "transactional.id.expiration.ms",
            intFrom(1),
            "604800000",
            "How long a transactional id is kept after its last transaction.");
    public static final Setting<Integer> TRANSACTIONAL_ID_MAX_COUNT = add(
            "transactional.id.max.count",
            intFrom(1),
            "250000",
            "Transactional ids that one broker coordinates. A new one past this gets POLICY_VIOLATION.");
    public static final Setting<Integer> TRANSACTION_PARTITIONS = add(
            "transaction.state.log.num.partitions",
            intBetween(1, 10_000),
            "50",
            "Partitions of `__transaction_state`, fixed once it exists.");
    public static final Setting<Integer> TRANSACTION_REPLICAS = add(
            "transaction.state.log.replication.factor",
            shortFrom(1),
            "3",
            "The replicas that `__transaction_state` grows to as brokers join.");
    public static final Setting<Integer> TRANSACTION_SEGMENT_BYTES = add(
            "transaction.state.log.segment.bytes",
            intFrom(1 << 20),
            "104857600",
            "The segment size of `__transaction_state`.");
    public static final Setting<Integer> TRANSACTION_MIN_ISR = add(
            "transaction.state.log.min.isr",
            intFrom(1),
            null,
            "`min.insync.replicas` of `__transaction_state`. By default as for any topic.");

    private BrokerSettings() {}

    private static <T> Setting<T> add(
            String name, ValidValues<T> validValues, @Nullable String defaultText, String doc) {
        return TABLE.add(name, validValues, defaultText, doc);
    }
}
