package io.millrace.coordinator.metadata;

import io.millrace.coordinator.acl.Acl;
import io.millrace.coordinator.acl.Acls;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.metadata.record.BrokerRegistration.Intent;
import io.millrace.coordinator.metadata.record.BucketClaim;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkReport;
import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.LoadReport;
import io.millrace.coordinator.metadata.record.Logout;
import io.millrace.coordinator.metadata.record.PartitionRecord;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.QuotaEntity;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.ReplicaFaults;
import io.millrace.coordinator.metadata.record.ReplicaRemoval;
import io.millrace.coordinator.metadata.record.ScramUser;
import io.millrace.coordinator.metadata.record.StoredAcl;
import io.millrace.coordinator.metadata.record.TierPointer;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicDeletion;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.ValueWriter;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction;
import io.millrace.coordinator.store.StoreTransaction.Delete;
import io.millrace.coordinator.store.StoreTransaction.DeletePrefix;
import io.millrace.coordinator.store.StoreTransaction.Guard;
import io.millrace.coordinator.store.StoreTransaction.Put;
import io.millrace.coordinator.store.StoreTransaction.Write;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Builds a guarded transaction from one image. Each key that it writes, and each that it is told it relies on, is
 * guarded by its revision in that image, so a decision from a stale image cannot commit.
 */
public final class MetadataUpdate {
    /** Room for one more partition's record, its topic, and the brokers that its change can rely on. */
    private static final int RESERVED_GUARDS = 32;

    private final MetadataImage image;
    private final Set<Guard> guards = new LinkedHashSet<>();
    private final List<Write> writes = new ArrayList<>();
    private int sizeBytes;
    private Acls acls;

    public MetadataUpdate(MetadataImage image) {
        this.image = image;
        this.acls = image.acls();
    }

    public MetadataUpdate relyingOnTopic(String name) {
        return relyingOn(Keys.TOPICS + name);
    }

    /** Relies on the partition's state, which a write to either of two keys can change. */
    MetadataUpdate relyingOnPartition(TopicIdPartition key) {
        return relyingOn(Keys.partition(key)).relyingOn(Keys.block(key));
    }

    /** Relies on the broker's present registration, that is, on its broker epoch. */
    public MetadataUpdate relyingOnBroker(int nodeId) {
        return relyingOn(Keys.BROKERS + nodeId);
    }

    public MetadataUpdate relyingOnLeader(PartitionState state) {
        return state.hasLeader() ? relyingOnBroker(state.leader()) : this;
    }

    public MetadataUpdate relyingOnAdmission(int nodeId) {
        return relyingOn(Keys.ADMISSIONS + nodeId);
    }

    public MetadataUpdate relyingOnPin(Topic topic) {
        return relyingOn(Keys.PINS + topic.id());
    }

    /** Relies on whether the broker is draining. */
    public MetadataUpdate relyingOnDrain(int nodeId) {
        return relyingOn(Keys.DRAINS + nodeId);
    }

    public MetadataUpdate relyingOnController() {
        return relyingOn(Keys.CONTROLLER);
    }

    public MetadataUpdate relyingOnAcls() {
        return relyingOn(Keys.ACL_EDITS);
    }

    public MetadataUpdate putClusterId(String clusterId) {
        return put(Keys.CLUSTER, new ValueWriter().text(clusterId).finish());
    }

    public MetadataUpdate register(Incarnation incarnation, Intent intent, long leaseId) {
        return put(Keys.BROKERS + incarnation.nodeId(), BrokerRegistration.encode(incarnation, intent), leaseId);
    }

    /** Write it with the broker's registration. It outlasts the lease, so it is known for a broker that is down. */
    public MetadataUpdate putSupportedFeatures(Incarnation broker, FeatureLevels supported) {
        return put(
                Keys.SUPPORTED_FEATURES + broker.nodeId(),
                supported.write(new ValueWriter().uuid(broker.id())).finish());
    }

    /** Finalizes at least these levels. A broker that does not support them stops when it sees them. */
    public MetadataUpdate raiseFeatures(FeatureLevels levels) {
        FeatureLevels raised = image.features().max(levels);
        return put(Keys.FEATURES, raised.write(new ValueWriter()).finish())
                .put(Keys.ERA, image.generation().encode(raised));
    }

    public MetadataUpdate admit(Incarnation incarnation) {
        return relyingOnBroker(incarnation.nodeId())
                .put(
                        Keys.ADMISSIONS + incarnation.nodeId(),
                        incarnation.write(new ValueWriter()).finish());
    }

    /**
     * Forgets a broker that is down and has no replica. It conflicts with whatever places a replica, in either order.
     * Orders to remove files stay, for the case that the broker returns with its disks.
     */
    public MetadataUpdate unregister(int nodeId) {
        return relyingOnBroker(nodeId)
                .relyingOn(Keys.SETTING_EDITS)
                .put(Keys.UNREGISTRATIONS, new ValueWriter().finish())
                .delete(Keys.ADMISSIONS + nodeId)
                .delete(Keys.SUPPORTED_FEATURES + nodeId)
                .delete(Keys.LOADS + nodeId)
                .undrain(nodeId)
                .putConfigs(ConfigScope.broker(nodeId), Map.of());
    }

    public MetadataUpdate claimController(BrokerRegistration broker) {
        return relyingOnBroker(broker.nodeId())
                .put(Keys.CONTROLLER, new ValueWriter().number(broker.nodeId()).finish(), broker.leaseId());
    }

    public MetadataUpdate releaseController() {
        return delete(Keys.CONTROLLER);
    }

    /** Creates a topic, or changes its settings or its number of partitions. */
    public MetadataUpdate putTopic(Topic topic) {
        if (!TieredTopic.isAskedBy(topic)) dropTier(topic);
        else if (image.tiers().of(topic.id()).isEmpty())
            put(Keys.TIERED_TOPICS + topic.id(), new TieredTopic(newTierId(topic), 0, 0, false).encode());
        return placingReplicas().put(Keys.TOPICS + topic.name(), topic.encode());
    }

    /** Creates a topic whose records are in the bucket already. */
    public MetadataUpdate putRestoredTopic(Topic topic, TieredTopic tiered) {
        return placingReplicas()
                .relyingOn(Keys.BUCKET_CLAIM)
                .put(Keys.TIERED_TOPICS + topic.id(), tiered.encode())
                .put(Keys.TOPICS + topic.name(), topic.encode());
    }

    /** Relies on the partition's leader and epoch, on the topic still having this folder, and on the bucket being the same. */
    public MetadataUpdate putTierPointer(TopicIdPartition key, TierPointer pointer) {
        return relyingOnPartition(key)
                .relyingOn(Keys.TIERED_TOPICS + key.topicId())
                .relyingOn(Keys.BUCKET_CLAIM)
                .put(Keys.of(Keys.TIER_POINTERS, key), pointer.encode());
    }

    public MetadataUpdate putBucketClaim(BucketClaim claim) {
        return put(Keys.BUCKET_CLAIM, claim.encode());
    }

    /** Records that a folder's objects have been removed from the bucket. */
    public MetadataUpdate confirmTierDeletion(String tierId) {
        return delete(Keys.TIER_DELETIONS + tierId);
    }

    public MetadataUpdate deleteTopic(Topic topic) {
        List<Integer> holders = IntStream.range(0, topic.partitionCount())
                .boxed()
                .flatMap(partition -> image.partition(topic, partition).replicas().stream())
                .distinct()
                .sorted()
                .toList();
        writes.add(new DeletePrefix(Keys.prefix(Keys.PARTITIONS, topic.id())));
        writes.add(new DeletePrefix(Keys.prefix(Keys.PARTITION_BLOCKS, topic.id())));
        writes.add(new DeletePrefix(Keys.prefix(Keys.REASSIGNMENTS, topic.id())));
        writes.add(new Delete(Keys.PINS + topic.id()));
        writes.add(new DeletePrefix(Keys.prefix(Keys.FAULTS, topic.id())));
        writes.add(new Delete(Keys.LINKED_TOPICS + topic.id()));
        dropTier(topic);
        writes.add(new DeletePrefix(Keys.prefix(Keys.LINK_STOPS, topic.id())));
        return delete(Keys.TOPICS + topic.name())
                .delete(Keys.LAST_MOVES + topic.id())
                .put(Keys.DELETIONS + topic.id(), new TopicDeletion(topic.id(), holders).encode());
    }

    /** Records that one broker has removed a deleted topic's files. */
    public MetadataUpdate confirmDeletion(TopicDeletion deletion, int nodeId) {
        return dropHolder(
                Keys.DELETIONS + deletion.topicId(),
                deletion.holders(),
                nodeId,
                others -> new TopicDeletion(deletion.topicId(), others).encode());
    }

    /** Relies on the topic too, or a late write could leave a record behind after the topic is deleted. */
    public MetadataUpdate putPartition(TopicIdPartition key, PartitionState state) {
        if (image.partition(key)
                .filter(old -> !old.replicas().containsAll(state.replicas()))
                .isPresent()) placingReplicas();
        long partitionEpoch = image.isEnabled(Feature.PARTITION_BLOCKS) ? image.partitions.nextEpoch(key) : 0;
        return relyingOnTopic(image.topic(key.topicId()).orElseThrow().name())
                .relyingOnPartition(key)
                .put(Keys.partition(key), new PartitionRecord(state, partitionEpoch).encode());
    }

    /** A partition whose own key is written first keeps that state, though this commits. So nothing else may depend on it. */
    MetadataUpdate putBlock(Topic topic, TopicIdPartition first, ByteBuffer block) {
        return relyingOnTopic(topic.name()).put(Keys.block(first), block);
    }

    /** Writes a key again as it is, after which no write that relies on its earlier revision can commit. */
    MetadataUpdate rewrite(StoreEntry entry) {
        return put(entry.key(), entry.value());
    }

    /**
     * Also touches a key that the topic's deletion relies on, which would otherwise miss the brokers that the move
     * adds. The touch has no guard, so that moves do not conflict.
     */
    public MetadataUpdate putReassignment(TopicIdPartition key, Reassignment move) {
        return touch(Keys.LAST_MOVES + key.topicId()).put(Keys.of(Keys.REASSIGNMENTS, key), move.encode());
    }

    /** Writes the state after a reassignment, and records that the removed replicas are to be deleted. */
    public MetadataUpdate endReassignment(TopicIdPartition key, PartitionState arrived) {
        putFaults(key, image.faults(key).among(arrived.replicas()), arrived).delete(Keys.of(Keys.REASSIGNMENTS, key));
        Topic topic = image.topic(key.topicId()).orElseThrow();
        List<Integer> dropped = image.partition(topic, key.partition()).replicas().stream()
                .filter(nodeId -> !arrived.replicas().contains(nodeId))
                .toList();
        if (dropped.isEmpty()) return this;
        Stream<Integer> earlier = image.replicaRemoval(key).stream().flatMap(removal -> removal.holders().stream());
        List<Integer> holders =
                Stream.concat(earlier, dropped.stream()).distinct().toList();
        return put(Keys.of(Keys.DEPARTURES, key), new ReplicaRemoval(topic.name(), holders).encode());
    }

    /** Records that one broker has removed its copy of a partition that moved away. */
    public MetadataUpdate confirmReplicaRemoval(TopicIdPartition key, ReplicaRemoval removal, int nodeId) {
        return dropHolder(
                Keys.of(Keys.DEPARTURES, key),
                removal.holders(),
                nodeId,
                others -> new ReplicaRemoval(removal.topicName(), others).encode());
    }

    public MetadataUpdate pin(Topic topic) {
        return relyingOnTopic(topic.name()).mark(Keys.PINS + topic.id());
    }

    public MetadataUpdate unpin(Topic topic) {
        return delete(Keys.PINS + topic.id());
    }

    public MetadataUpdate drain(int nodeId) {
        return mark(Keys.DRAINS + nodeId);
    }

    public MetadataUpdate undrain(int nodeId) {
        return delete(Keys.DRAINS + nodeId);
    }

    /** Also relies on the settings, so that a late write cannot make a store that has since lost some look current. */
    MetadataUpdate putWitness(int nodeId) {
        return relyingOnBroker(nodeId)
                .relyingOn(Keys.SETTING_EDITS)
                .put(Keys.WITNESSES + nodeId, new ValueWriter().finish());
    }

    public MetadataUpdate putLoadReport(int nodeId, LoadReport report) {
        return put(Keys.LOADS + nodeId, report.encode());
    }

    /** Writes the partition's record too, changed or not, so that no decision made without these faults can commit. */
    public MetadataUpdate putFaults(TopicIdPartition key, ReplicaFaults faults, PartitionState state) {
        putPartition(key, state);
        return faults.isEmpty() ? delete(Keys.of(Keys.FAULTS, key)) : put(Keys.of(Keys.FAULTS, key), faults.encode());
    }

    /** Replaces all of a scope's dynamic settings. */
    public MetadataUpdate putConfigs(ConfigScope scope, Map<String, String> configs) {
        String key = Keys.configs(scope);
        return configs.isEmpty()
                ? delete(key)
                : touch(Keys.SETTING_EDITS)
                        .put(key, new ValueWriter().settings(configs).finish());
    }

    /** Replaces all of an entity's quotas. */
    public MetadataUpdate putQuotas(QuotaEntity entity, Map<String, Double> quotas) {
        Map<String, String> texts = new HashMap<>();
        quotas.forEach((name, value) -> texts.put(name, value.toString()));
        return texts.isEmpty()
                ? delete(entity.key())
                : put(entity.key(), new ValueWriter().settings(texts).finish());
    }

    /** The image's ACLs, with this update's changes. */
    public Acls acls() {
        return acls;
    }

    public MetadataUpdate putAcl(Acl acl) {
        return acls.contains(acl)
                ? relyingOnAcls()
                : withAcls(acls.plus(acl)).put(StoredAcl.key(acl), StoredAcl.encode(acl));
    }

    public MetadataUpdate deleteAcl(Acl acl) {
        return acls.contains(acl) ? withAcls(acls.minus(acl)).delete(StoredAcl.key(acl)) : relyingOnAcls();
    }

    /** Replaces all of a user's credentials. */
    public MetadataUpdate putScramUser(ScramUser user) {
        String key = Keys.SCRAM_USERS + user.name();
        return user.credentials().isEmpty() ? delete(key) : put(key, user.encode());
    }

    public MetadataUpdate putLogout(Logout logout) {
        return put(Keys.LOGOUTS + logout.sessionId(), logout.encode());
    }

    public MetadataUpdate deleteLogout(Logout logout) {
        return delete(Keys.LOGOUTS + logout.sessionId());
    }

    public MetadataUpdate putBrokerSecret(String secret) {
        return put(Keys.BROKER_SECRET, new ValueWriter().text(secret).finish());
    }

    public MetadataUpdate putScramDecoySecret(String secret) {
        return put(Keys.SCRAM_DECOY, new ValueWriter().text(secret).finish());
    }

    public MetadataUpdate putNextProducerId(long producerId) {
        return put(Keys.PRODUCER_IDS, new ValueWriter().number(producerId).finish());
    }

    public MetadataUpdate relyingOnLink(String name) {
        return relyingOn(Keys.LINKS + name);
    }

    /** Relies on no topic having been created or changed. */
    public MetadataUpdate relyingOnTopics() {
        return relyingOn(Keys.SETTING_EDITS);
    }

    public MetadataUpdate putLink(Link link) {
        return touch(Keys.SETTING_EDITS).put(Keys.LINKS + link.name(), link.encode());
    }

    public MetadataUpdate deleteLink(Link link) {
        writes.add(new DeletePrefix(Keys.linkReport(link)));
        writes.add(new DeletePrefix(Keys.linkCutOvers(link)));
        return delete(Keys.LINKS + link.name());
    }

    public MetadataUpdate putLinkedTopic(Topic topic, LinkedTopic linked) {
        return relyingOnTopic(topic.name())
                .touch(Keys.SETTING_EDITS)
                .put(Keys.LINKED_TOPICS + topic.id(), linked.encode());
    }

    /** It outlasts the topic, so that the link does not bring back one that has been deleted since. */
    public MetadataUpdate putLinkCutOver(Link link, String topicName) {
        return mark(Keys.linkCutOvers(link) + topicName);
    }

    public MetadataUpdate putLinkStop(Topic topic, int partition, String reason) {
        return relyingOnTopic(topic.name())
                .put(
                        Keys.prefix(Keys.LINK_STOPS, topic.id()) + partition,
                        new ValueWriter().text(reason).finish());
    }

    public MetadataUpdate putLinkReport(Link link, LinkReport report) {
        return relyingOnLink(link.name()).put(Keys.linkReport(link), report.encode());
    }

    public MetadataUpdate putLinkFindings(Link link, int nodeId, List<LinkFinding> findings) {
        return relyingOnLink(link.name())
                .put(
                        Keys.linkReport(link) + nodeId,
                        LinkFinding.writeAll(new ValueWriter(), findings).finish());
    }

    /** Whether further partitions belong in another transaction. */
    public boolean isFull() {
        return !hasRoomFor(RESERVED_GUARDS, 0);
    }

    /** Half of the store's limit on bytes is kept for the guards and the last change, which are not counted beforehand. */
    boolean hasRoomFor(int moreGuards, int moreBytes) {
        return guards.size() + moreGuards <= StoreTransaction.MAX_OPERATIONS
                && sizeBytes + moreBytes <= StoreTransaction.MAX_BYTES / 2;
    }

    /** Whether the store would refuse this for its size, as it may a topic with very many replicas or long settings. */
    public boolean isOversized() {
        return sizeBytes > StoreTransaction.MAX_BYTES
                || Math.max(guards.size(), writes.size()) > StoreTransaction.MAX_OPERATIONS;
    }

    /** This update, with the result to give once it commits or, if it writes nothing, once its guards are checked. */
    public <T> UpdateResult<T> yielding(T result) {
        return new UpdateResult<>(transaction(), result);
    }

    public StoreTransaction transaction() {
        return new StoreTransaction(List.copyOf(guards), writes);
    }

    private void dropTier(Topic topic) {
        image.tiers().of(topic.id()).ifPresent(tiered -> {
            writes.add(new DeletePrefix(Keys.prefix(Keys.TIER_POINTERS, topic.id())));
            delete(Keys.TIERED_TOPICS + topic.id()).mark(Keys.TIER_DELETIONS + tiered.tierId());
        });
    }

    /** The cluster is part of it, since a restored topic keeps its id and positions start again. */
    private String newTierId(Topic topic) {
        return topic.id() + "." + Integer.toHexString(image.clusterId().hashCode()) + "." + image.position();
    }

    /** The other half of the guards of {@link #unregister}. */
    private MetadataUpdate placingReplicas() {
        return touch(Keys.SETTING_EDITS).relyingOn(Keys.UNREGISTRATIONS);
    }

    private MetadataUpdate withAcls(Acls edited) {
        if (!puts(Keys.ACL_EDITS)) put(Keys.ACL_EDITS, new ValueWriter().finish());
        acls = edited;
        return this;
    }

    /** Takes a broker off a record of those that have files to remove. The last to go removes the record. */
    private MetadataUpdate dropHolder(
            String key, List<Integer> holders, int nodeId, Function<List<Integer>, ByteBuffer> encoder) {
        List<Integer> others =
                holders.stream().filter(holder -> holder != nodeId).toList();
        return others.isEmpty() ? delete(key) : put(key, encoder.apply(others));
    }

    /** Puts a key with no value, as a flag. Doing so twice in one update does no harm. */
    private MetadataUpdate mark(String key) {
        boolean set = image.entries.containsKey(key) || puts(key);
        return set ? relyingOn(key) : put(key, new ValueWriter().finish());
    }

    /** Gives a key a new revision, with no guard. */
    private MetadataUpdate touch(String key) {
        if (!puts(key)) writes.add(new Put(key, new ValueWriter().finish()));
        return this;
    }

    private boolean puts(String key) {
        return writes.stream()
                .anyMatch(write -> write instanceof Put put && put.key().equals(key));
    }

    private MetadataUpdate relyingOn(String key) {
        guards.add(image.unchanged(key));
        return this;
    }

    private MetadataUpdate put(String key, ByteBuffer value) {
        return put(key, value, StoreEntry.NO_LEASE);
    }

    private MetadataUpdate put(String key, ByteBuffer value, long leaseId) {
        sizeBytes += key.length() + value.remaining();
        writes.add(new Put(key, value, leaseId));
        return relyingOn(key);
    }

    private MetadataUpdate delete(String key) {
        if (image.entries.containsKey(key)) writes.add(new Delete(key));
        return relyingOn(key);
    }
}
