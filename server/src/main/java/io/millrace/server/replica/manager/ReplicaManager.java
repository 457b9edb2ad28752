package io.millrace.server.replica.manager;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataDelta.Area;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaFault;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.directory.LogManager;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.LogIds;
import io.millrace.server.replica.OfflineReason;
import io.millrace.server.replica.RemoteLogs;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaHost;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.RoleListener;
import io.millrace.server.replica.manager.ReplicaRemover.OldCopy;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens and closes this broker's replicas and sets their roles, from each image before requests see it. On the metadata
 * loop.
 */
public final class ReplicaManager {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaManager.class);
    private static final OfflineReason OLD_COPY_STUCK = new OfflineReason(
            ReplicaFault.Kind.OFFLINE, "an earlier copy must be removed first, and may be on a disk that is offline.");

    /** The settings that replicas follow. */
    public record Settings(Duration maxLag, BiFunction<MetadataImage, Topic, LogConfig> logConfig) {}

    private final Incarnation self;
    private final MetadataManager metadata;
    private final Replicas replicas;
    private final LogManager logs;
    private final OfflineReplicas offlineReplicas;
    private final Settings settings;
    private final RoleListener listener;
    private final ReplicaHost host;
    private final LogReports reports;
    private final TopicDeleter deletions;
    private final ReplicaRemover remover;
    private final FaultReports faults;

    private boolean retired;

    public ReplicaManager(
            Incarnation self,
            MetadataManager metadata,
            Replicas replicas,
            LogManager logs,
            OfflineReplicas offlineReplicas,
            Settings settings,
            RoleListener listener,
            RemoteLogs remote,
            Loop loop,
            Executor disk) {
        this.self = self;
        this.metadata = metadata;
        this.replicas = replicas;
        this.logs = logs;
        this.offlineReplicas = offlineReplicas;
        this.settings = settings;
        this.listener = listener;
        var isrChanges = new RoundWriter<>(metadata, loop, new IsrChangeWriter());
        this.host = new ReplicaHost(
                self.nodeId(),
                settings.maxLag(),
                loop::nowNs,
                metadata::image,
                disk,
                isrChanges::request,
                key -> loop.execute(() -> reapply(List.of(key))),
                remote);
        this.faults = new FaultReports(self, replicas, metadata, loop);
        this.reports = new LogReports(self, replicas, metadata, loop, disk);
        this.deletions = new TopicDeleter(self.nodeId(), logs, metadata, loop);
        this.remover = new ReplicaRemover(self.nodeId(), replicas, logs, metadata, loop);
    }

    public void onImage(MetadataDelta delta) {
        MetadataImage image = delta.after();
        if (delta.before() == MetadataImage.EMPTY) syncTailsThatMustBeDurable(image);
        if (image.brokers().isAdmitted(self)) offlineReplicas.onImage(delta);
        List<TopicIdPartition> touched = delta.touchedPartitions().toList();
        // Deletions go first, since a topic recreated under the same name needs the folders.
        touched.stream().filter(key -> image.partition(key).isEmpty()).forEach(replicas::remove);
        if (delta.touches(Area.DELETIONS)) deletions.carryOut(image);

        boolean ownStandingChanged =
                delta.before().brokers().isAdmitted(self) != image.brokers().isAdmitted(self)
                        || delta.before().brokers().isLive(self.nodeId())
                                != image.brokers().isLive(self.nodeId());
        if (image.brokers().isAdmitted(self))
            remover.carryOut(image, ownStandingChanged ? image.replicaRemovals().keySet() : delta.partitions());
        boolean all = ownStandingChanged || delta.touches(Area.BROKER_CONFIGS);
        apply(
                image,
                all
                        ? Stream.concat(
                                        image.partitionsOn(self.nodeId()).stream(),
                                        touched.stream().filter(key -> !image.isPlacedOn(key, self.nodeId())))
                                .toList()
                        : touched);
    }

    /** Tries again to remove the old copies and open the logs that a disk refused, as when it was full. */
    public void retryDiskWork() {
        MetadataImage image = metadata.image();
        if (!retired && image.brokers().isAdmitted(self)) remover.retry(image);
        reapply(List.copyOf(replicas.offline()));
    }

    /** Ends every role, so that the logs can be closed. */
    public void retireAll() {
        retired = true;
        List.copyOf(replicas.all()).forEach(replica -> replicas.remove(replica.key()));
    }

    boolean isRetired() {
        return retired;
    }

    FaultReports faults() {
        return faults;
    }

    /** Brings these replicas in line with the present image, after a change that came from this broker. */
    void reapply(List<TopicIdPartition> keys) {
        apply(metadata.image(), keys);
    }

    /** If so, a damaged local copy is not the only one, and can be moved aside while a good one is fetched. */
    boolean isServedByOthers(PartitionState state) {
        return state.hasLeader() && !state.isr().contains(self.nodeId());
    }

    /** Before the broker registers, syncs what survived a crash in the topics that promise durability. */
    private void syncTailsThatMustBeDurable(MetadataImage image) {
        Set<UUID> flushed = image.topics().stream()
                .filter(topic -> promisesSyncs(settings.logConfig().apply(image, topic)))
                .map(topic -> LogIds.of(topic.id()))
                .collect(Collectors.toSet());
        try {
            logs.syncTails(flushed::contains);
        } catch (IOException failure) {
            // Either the directory is now offline, or the replica syncs before it counts those records.
            LOG.warn("Could not sync a recovered log: {}", failure.toString());
        }
    }

    private static boolean promisesSyncs(LogConfig config) {
        return config.syncsBeforeCommit() || config.hasFlushPolicy();
    }

    private void apply(MetadataImage image, List<TopicIdPartition> keys) {
        if (retired) return;
        boolean admitted = image.brokers().isAdmitted(self);
        Map<Uuid, LogConfig> configs = new HashMap<>();
        for (TopicIdPartition key : keys) {
            PartitionState state = image.partition(key).orElse(null);
            if (!admitted || state == null || !state.replicas().contains(self.nodeId())) {
                replicas.remove(key);
                if (admitted) faults.review(image, key);
                continue;
            }
            Topic topic = image.topic(key.topicId()).orElseThrow();
            LogConfig config = configs.computeIfAbsent(
                    topic.id(), id -> settings.logConfig().apply(image, topic));
            Replica replica = replicas.find(key);
            if (replica == null) {
                LogId id = LogIds.of(topic, key.partition());
                OldCopy oldCopy = remover.oldCopy(image, key);
                if (oldCopy == OldCopy.REMOVED) continue;
                if (oldCopy == OldCopy.STUCK) markOffline(key, id, OLD_COPY_STUCK);
                else replica = open(key, id, config, state, image);
            }
            if (replica != null) {
                replica.setTier(config.tier() == null ? null : ReplicaTier.of(image, key));
                replica.log().reconfigure(config);
                replica.setLink(image.links().of(topic.id()).orElse(null));
                replica.applyState(state);
                replicas.onStateApplied(replica);
                if (config.tier() != null) host.remote().onStateApplied(replica);
            }
            faults.review(image, key);
            if (state.awaitsReportFrom(self.nodeId())) reports.request(key);
        }
    }

    private @Nullable Replica open(
            TopicIdPartition key, LogId id, LogConfig config, PartitionState state, MetadataImage image) {
        Optional<OfflineReason> absence = offlineReplicas.outage(key, state);
        if (absence.isPresent()) {
            markOffline(key, id, absence.get());
            return null;
        }
        try {
            if (logs.damaged().containsKey(id) && isServedByOthers(state)) logs.setAside(id);
            PartitionLog log = logs.openOrCreate(id, config);
            FutureEpochCheck.cutOff(log, state.leaderEpoch());
            var replica = new Replica(key, log, state, host, listener);
            // A log forgets its damage on restart, so check again before it can be reported healthy.
            for (ReplicaFault fault :
                    image.faults(key).of(self.nodeId()).stream().toList()) {
                for (long offset : fault.damagedOffsets()) replica.log().check(offset, 1);
            }
            replicas.add(replica);
            return replica;
        } catch (IOException failure) {
            markOffline(key, id, new OfflineReason(ReplicaFault.Kind.OFFLINE, String.valueOf(failure.getMessage())));
            return null;
        }
    }

    private void markOffline(TopicIdPartition key, LogId id, OfflineReason cause) {
        String reason = id + " is offline on broker " + self.nodeId() + ": " + cause.reason();
        if (replicas.markOffline(key, new OfflineReason(cause.kind(), reason))) LOG.error("{}", reason);
    }
}
