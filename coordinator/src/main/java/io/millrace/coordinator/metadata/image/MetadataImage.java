package io.millrace.coordinator.metadata.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.acl.Acls;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.LoadReport;
import io.millrace.coordinator.metadata.record.Logout;
import io.millrace.coordinator.metadata.record.PartitionRecord;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.QuotaEntity;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.ReplicaFaults;
import io.millrace.coordinator.metadata.record.ReplicaRemoval;
import io.millrace.coordinator.metadata.record.ScramUser;
import io.millrace.coordinator.metadata.record.StoreGeneration;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicDeletion;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.metadata.record.UnusableMetadata;
import io.millrace.coordinator.metadata.record.ValueReader;
import io.millrace.coordinator.store.StoreChange;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction;
import io.millrace.coordinator.store.StoreTransaction.Guard;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.pcollections.TreePMap;

/** The store's content at one revision. It is immutable, and shares all that did not change with the one before. */
public final class MetadataImage {
    /** The format of the cluster id while a snapshot is being installed. No broker accepts it. */
    public static final byte CLAIM_FORMAT = 0;

    public static final MetadataImage EMPTY = new MetadataImage(
            0,
            TreePMap.empty(),
            BrokersImage.NONE,
            TreePMap.empty(),
            TreePMap.empty(),
            PartitionRecords.NONE,
            Acls.NONE,
            FeatureLevels.NONE);

    private final long revision;
    private final boolean hasFaults;
    private final boolean hasMoves;
    final boolean hasLinkedTopics;

    // Every key as stored, but for the partitions' own. What is read often is also kept decoded, below.
    public final TreePMap<String, StoreEntry> entries;
    final BrokersImage brokers;
    final TreePMap<String, Topic> topicsByName;
    final TreePMap<Uuid, Topic> topicsById;
    public final PartitionRecords partitions;
    private final Acls acls;
    private final FeatureLevels features;
    private final Set<Feature> enabled = EnumSet.noneOf(Feature.class);

    MetadataImage(
            long revision,
            TreePMap<String, StoreEntry> entries,
            BrokersImage brokers,
            TreePMap<String, Topic> topicsByName,
            TreePMap<Uuid, Topic> topicsById,
            PartitionRecords partitions,
            Acls acls,
            FeatureLevels features) {
        this.revision = revision;
        this.hasFaults = hasAny(entries, Keys.FAULTS);
        this.hasMoves = hasAny(entries, Keys.REASSIGNMENTS);
        this.hasLinkedTopics = hasAny(entries, Keys.LINKED_TOPICS);
        this.entries = entries;
        this.brokers = brokers;
        this.topicsByName = topicsByName;
        this.topicsById = topicsById;
        this.partitions = partitions;
        this.acls = acls;
        this.features = features;
        for (Feature feature : Feature.values()) {
            if (features.includes(feature)) enabled.add(feature);
        }
    }

    public static MetadataImage of(long revision, List<StoreEntry> entries) {
        return MetadataImageBuilder.apply(EMPTY, revision, List.copyOf(entries)).after();
    }

    public long revision() {
        return revision;
    }

    /** Where this image comes in the cluster's whole history, in which revisions may have started again. */
    public long position() {
        return generation().position(revision);
    }

    public StoreGeneration generation() {
        return entry(Keys.ERA).map(StoreGeneration::decode).orElse(StoreGeneration.FIRST);
    }

    /** Whether every broker that can join the cluster knows the feature. Cheap enough to ask for each request. */
    public boolean isEnabled(Feature feature) {
        return enabled.contains(feature);
    }

    /** The finalized levels. They only rise. */
    public FeatureLevels features() {
        return features;
    }

    /** The {@link #position} at which the finalized levels last changed, or 0 if there are none. */
    public long featuresEpoch() {
        return entry(Keys.FEATURES)
                .map(entry -> generation().position(entry.revision()))
                .orElse(0L);
    }

    /**
     * Whether the topic's records may go into blocks. A write that was planned before the feature knows nothing of them, but
     * relies on the topic's key, so none can commit once that has been written again.
     */
    public boolean takesBlocks(Topic topic) {
        return isEnabled(Feature.PARTITION_BLOCKS)
                && unchanged(Keys.TOPICS + topic.name()).revision()
                        >= unchanged(Keys.FEATURES).revision();
    }

    /** Whether the broker's last admitted process may have acted on the metadata without knowing of blocks. */
    public boolean mayPredateBlocks(int nodeId) {
        return unchanged(Keys.ADMISSIONS + nodeId).revision()
                        < unchanged(Keys.FEATURES).revision()
                && brokers.admission(nodeId)
                        .filter(admitted -> !supportedBy(admitted).includes(Feature.PARTITION_BLOCKS))
                        .isPresent();
    }

    /** No levels, for an incarnation that has not stored any, even if an earlier one of the same broker did. */
    public FeatureLevels supportedBy(Incarnation broker) {
        return value(Keys.SUPPORTED_FEATURES + broker.nodeId())
                .filter(in -> in.uuid().equals(broker.id()))
                .map(FeatureLevels::read)
                .orElse(FeatureLevels.NONE);
    }

    /** Every key that is under no lease, in order. */
    public List<StoreEntry> durableEntries() {
        return allEntries()
                .filter(entry -> entry.leaseId() == StoreEntry.NO_LEASE)
                .sorted(Comparator.comparing(StoreEntry::key))
                .toList();
    }

    /** Those of the partitions that exist, by name. */
    public SortedSet<TopicPartition> named(Collection<TopicIdPartition> partitions) {
        SortedSet<TopicPartition> named = new TreeSet<>();
        for (TopicIdPartition key : partitions)
            topic(key.topicId()).ifPresent(topic -> named.add(new TopicPartition(topic.name(), key.partition())));
        return named;
    }

    /** The cluster whose metadata is partly written to this store, if any is. */
    public Optional<String> partlyInstalledCluster() {
        return entry(Keys.CLUSTER)
                .map(entry -> entry.value().duplicate())
                .filter(value -> value.get() == CLAIM_FORMAT)
                .map(value -> UTF_8.decode(value).toString());
    }

    public Optional<String> clusterId() {
        if (partlyInstalledCluster().isPresent()) {
            throw new UnusableMetadata(
                    "The metadata store is only partly written, by `millrace metadata recover`, `restore` or"
                            + " `migrate`. Let that command finish, or run it again.");
        }
        return value(Keys.CLUSTER).map(ValueReader::text);
    }

    public OptionalInt controllerId() {
        return value(Keys.CONTROLLER).stream().mapToInt(ValueReader::integer).findFirst();
    }

    /** The key may name a node and still be an earlier incarnation's, until that one's lease is revoked. */
    public boolean isController(Incarnation broker) {
        return controllerId().orElse(-1) == broker.nodeId()
                && brokers.registration(broker.nodeId())
                        .filter(registered -> registered.incarnation().equals(broker))
                        .isPresent();
    }

    public BrokersImage brokers() {
        return brokers;
    }

    public TiersImage tiers() {
        return new TiersImage(this);
    }

    public LinksImage links() {
        return new LinksImage(this);
    }

    /** In order of name. */
    public Collection<Topic> topics() {
        return topicsByName.values();
    }

    public Optional<Topic> topic(String name) {
        return Optional.ofNullable(topicsByName.get(name));
    }

    public Optional<Topic> topic(Uuid id) {
        return Optional.ofNullable(topicsById.get(id));
    }

    /** The state of a partition that the topic has. */
    public PartitionState partition(Topic topic, int partition) {
        return stateOf(topic, partition, partitions.of(topic.id()));
    }

    /** In order of topic name and number. Much faster than looking each one up. */
    public void forEachPartition(BiConsumer<TopicIdPartition, PartitionState> visitor) {
        for (Topic topic : topics()) forEachPartition(topic, visitor);
    }

    public void forEachPartition(Topic topic, BiConsumer<TopicIdPartition, PartitionState> visitor) {
        PartitionRecords.OfTopic records = partitions.of(topic.id());
        for (int partition = 0; partition < topic.partitionCount(); partition++)
            visitor.accept(new TopicIdPartition(topic.id(), partition), stateOf(topic, partition, records));
    }

    /** Whether the partition exists and has a replica on that broker. */
    public boolean isPlacedOn(TopicIdPartition key, int nodeId) {
        return partition(key).filter(state -> state.replicas().contains(nodeId)).isPresent();
    }

    /** The partitions of which a broker has a replica. It takes a walk over all. */
    public List<TopicIdPartition> partitionsOn(int nodeId) {
        Integer wanted = nodeId;
        List<TopicIdPartition> keys = new ArrayList<>();
        forEachPartition((key, state) -> {
            if (state.replicas().contains(wanted)) keys.add(key);
        });
        return keys;
    }

    public Optional<PartitionState> partition(TopicIdPartition key) {
        return topic(key.topicId())
                .filter(topic -> topic.hasPartition(key.partition()))
                .map(topic -> partition(topic, key.partition()));
    }

    /** The same instance from one image to the next, until an ACL changes. */
    public Acls acls() {
        return acls;
    }

    /** How many replicas a partition is meant to have. It has more while it moves. */
    public int replicationFactor(Topic topic, int partition) {
        return reassignment(new TopicIdPartition(topic.id(), partition))
                .map(Reassignment::target)
                .orElseGet(() -> partition(topic, partition).replicas())
                .size();
    }

    /** Whether a partition with a leader has too few replicas in sync, ignoring those that a reassignment adds. */
    public boolean isUnderReplicated(Topic topic, int partition) {
        PartitionState state = partition(topic, partition);
        if (!state.hasLeader() || state.isr().size() == state.replicas().size()) return false;
        return reassignment(new TopicIdPartition(topic.id(), partition))
                .map(move -> state.isr().size() < move.original().size())
                .orElse(true);
    }

    public Optional<Reassignment> reassignment(TopicIdPartition key) {
        return hasMoves ? entry(Keys.of(Keys.REASSIGNMENTS, key)).map(Reassignment::decode) : Optional.empty();
    }

    /** Without those of deleted topics. An earlier upgrade may have left some in the store, and nothing removes them. */
    public Map<TopicIdPartition, Reassignment> reassignments() {
        Map<TopicIdPartition, Reassignment> moves = byPartition(Keys.REASSIGNMENTS, Reassignment::decode);
        moves.keySet().removeIf(key -> topic(key.topicId()).isEmpty());
        return moves;
    }

    public Optional<ReplicaRemoval> replicaRemoval(TopicIdPartition key) {
        return entry(Keys.of(Keys.DEPARTURES, key)).map(ReplicaRemoval::decode);
    }

    public Map<TopicIdPartition, ReplicaRemoval> replicaRemovals() {
        return byPartition(Keys.DEPARTURES, ReplicaRemoval::decode);
    }

    /** Whether an operator has placed the topic's replicas, which the balancer then leaves alone. */
    public boolean isPinned(Topic topic) {
        return value(Keys.PINS + topic.id()).isPresent();
    }

    public Optional<LoadReport> loadReport(int nodeId) {
        return entry(Keys.LOADS + nodeId).map(LoadReport::decode);
    }

    public ReplicaFaults faults(TopicIdPartition key) {
        return hasFaults
                ? value(Keys.of(Keys.FAULTS, key)).map(ReplicaFaults::read).orElse(ReplicaFaults.NONE)
                : ReplicaFaults.NONE;
    }

    public List<TopicDeletion> deletions() {
        return under(Keys.DELETIONS).stream()
                .map(entry ->
                        TopicDeletion.decode(Uuid.fromString(entry.key().substring(Keys.DELETIONS.length())), entry))
                .toList();
    }

    public Optional<TopicDeletion> deletion(Uuid topicId) {
        return entry(Keys.DELETIONS + topicId).map(entry -> TopicDeletion.decode(topicId, entry));
    }

    /** The dynamic settings made for exactly this scope. */
    public Map<String, String> configs(ConfigScope scope) {
        return value(Keys.configs(scope)).map(ValueReader::settings).orElse(Map.of());
    }

    /** The scopes of one kind that have dynamic settings. */
    public List<ConfigScope> configScopes(ConfigScope.Kind kind) {
        String prefix = Keys.configs(new ConfigScope(kind, ""));
        return under(prefix).stream()
                .map(entry -> new ConfigScope(kind, entry.key().substring(prefix.length())))
                .toList();
    }

    /** The quotas set for exactly this entity, by name. */
    public Map<String, Double> quotas(QuotaEntity entity) {
        Map<String, Double> quotas = new TreeMap<>();
        value(entity.key())
                .ifPresent(stored -> stored.settings().forEach((name, text) -> quotas.put(name, Double.valueOf(text))));
        return quotas;
    }

    public Map<QuotaEntity, Map<String, Double>> quotas() {
        Map<QuotaEntity, Map<String, Double>> all = new LinkedHashMap<>();
        for (StoreEntry entry : under(Keys.QUOTAS)) all.computeIfAbsent(QuotaEntity.ofKey(entry.key()), this::quotas);
        return all;
    }

    /** How many entities have quotas. */
    public int quotaCount() {
        return under(Keys.QUOTAS).size();
    }

    /** A user without credentials, if the store does not know the name. */
    public ScramUser scramUser(String name) {
        StoreEntry entry = entries.get(Keys.SCRAM_USERS + name);
        return entry == null ? new ScramUser(name, List.of()) : ScramUser.decode(entry);
    }

    /** In order of name. */
    public Stream<ScramUser> scramUsers() {
        return under(Keys.SCRAM_USERS).stream().map(ScramUser::decode);
    }

    public int scramUserCount() {
        return under(Keys.SCRAM_USERS).size();
    }

    public boolean isLoggedOut(String sessionId) {
        return entries.containsKey(Keys.LOGOUTS + sessionId);
    }

    public Stream<Logout> logouts() {
        return under(Keys.LOGOUTS).stream().map(Logout::decode);
    }

    /** The secret that brokers authenticate each other with. Stored before the first that uses it registers. */
    public Optional<String> brokerSecret() {
        return value(Keys.BROKER_SECRET).map(ValueReader::text);
    }

    /** The secret from which every broker derives the SCRAM salts of unknown users. */
    public Optional<String> scramDecoySecret() {
        return value(Keys.SCRAM_DECOY).map(ValueReader::text);
    }

    /** No producer id from this one up has been given to any broker. */
    public long nextProducerId() {
        return value(Keys.PRODUCER_IDS).map(ValueReader::number).orElse(0L);
    }

    /** Whether the store, as it was here, would accept the transaction. */
    public boolean satisfies(StoreTransaction transaction) {
        return transaction.guards().stream().allMatch(guard -> guard.equals(unchanged(guard.key())));
    }

    public Stream<StoreEntry> allEntries() {
        return Stream.concat(entries.values().stream(), partitions.entries());
    }

    public Guard unchanged(String key) {
        if (key.startsWith(Keys.PARTITIONS))
            return new Guard(key, partitions.revision(Keys.parsePartition(key.substring(Keys.PARTITIONS.length()))));

        StoreEntry entry = entries.get(key);
        return new Guard(key, entry == null ? Guard.ABSENT : entry.revision());
    }

    /** The changes that lead from here to a snapshot. */
    public List<StoreChange> changesTo(List<StoreEntry> snapshot) {
        if (this == EMPTY) return List.copyOf(snapshot);
        Set<String> kept = snapshot.stream().map(StoreEntry::key).collect(Collectors.toSet());
        List<StoreChange> changes = new ArrayList<>();
        allEntries()
                .map(StoreEntry::key)
                .filter(key -> !kept.contains(key))
                .map(StoreChange.Removal::new)
                .forEach(changes::add);
        snapshot.stream()
                .filter(entry -> entry.revision() != unchanged(entry.key()).revision())
                .forEach(changes::add);
        return changes;
    }

    private static boolean hasAny(TreePMap<String, StoreEntry> entries, String kind) {
        String first = entries.ceilingKey(kind);
        return first != null && first.startsWith(kind);
    }

    private static PartitionState stateOf(Topic topic, int partition, PartitionRecords.OfTopic records) {
        PartitionRecord stored = records.current(partition);
        return stored != null
                ? stored.state()
                : PartitionState.initial(topic.placement().get(partition), topic.initialMinIsr());
    }

    Optional<StoreEntry> entry(String key) {
        return Optional.ofNullable(entries.get(key));
    }

    private Optional<ValueReader> value(String key) {
        return entry(key).map(ValueReader::new);
    }

    private <T> Map<TopicIdPartition, T> byPartition(String kind, Function<StoreEntry, T> decoder) {
        Map<TopicIdPartition, T> values = new LinkedHashMap<>();
        for (StoreEntry entry : under(kind))
            values.put(Keys.parsePartition(entry.key().substring(kind.length())), decoder.apply(entry));
        return values;
    }

    /** The entries whose keys start with {@code prefix}, which ends in a slash. */
    Collection<StoreEntry> under(String prefix) {
        String pastTheEnd = prefix.substring(0, prefix.length() - 1) + (char) ('/' + 1);
        return entries.subMap(prefix, pastTheEnd).values();
    }
}
