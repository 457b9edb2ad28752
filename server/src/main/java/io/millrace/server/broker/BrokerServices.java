package io.millrace.server.broker;

import static io.millrace.server.config.BrokerSettings.AUTO_CREATE_TOPICS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_ASSIGNMENT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.DELETE_TOPICS;
import static io.millrace.server.config.BrokerSettings.DESCRIBE_PARTITIONS_LIMIT;
import static io.millrace.server.config.BrokerSettings.REPLICA_FETCHERS;

import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.transaction.TransactionCoordinator;
import io.millrace.server.api.InternalTopics;
import io.millrace.server.api.cluster.DescribeClusterApi;
import io.millrace.server.api.cluster.DescribeQuorumApi;
import io.millrace.server.api.cluster.DescribeTopicPartitionsApi;
import io.millrace.server.api.cluster.MetadataApi;
import io.millrace.server.api.cluster.UnregisterBrokerApi;
import io.millrace.server.api.cluster.UpdateFeaturesApi;
import io.millrace.server.api.config.AlterConfigsApi;
import io.millrace.server.api.config.DescribeConfigsApi;
import io.millrace.server.api.config.IncrementalAlterConfigsApi;
import io.millrace.server.api.config.ListConfigResourcesApi;
import io.millrace.server.api.config.LogLevels;
import io.millrace.server.api.config.ResourceTypes;
import io.millrace.server.api.fetch.FetchApi;
import io.millrace.server.api.group.GroupApis;
import io.millrace.server.api.partition.AlterReplicaLogDirsApi;
import io.millrace.server.api.partition.DeleteRecordsApi;
import io.millrace.server.api.partition.DescribeLogDirsApi;
import io.millrace.server.api.partition.ElectLeadersApi;
import io.millrace.server.api.partition.ListOffsetsApi;
import io.millrace.server.api.partition.OffsetForLeaderEpochApi;
import io.millrace.server.api.produce.ProduceApi;
import io.millrace.server.api.security.AclApis;
import io.millrace.server.api.security.AlterClientQuotasApi;
import io.millrace.server.api.security.AlterUserScramCredentialsApi;
import io.millrace.server.api.security.DescribeClientQuotasApi;
import io.millrace.server.api.security.DescribeUserScramCredentialsApi;
import io.millrace.server.api.share.ShareApis;
import io.millrace.server.api.topic.AlterPartitionReassignmentsApi;
import io.millrace.server.api.topic.AutoTopicCreation;
import io.millrace.server.api.topic.CreatePartitionsApi;
import io.millrace.server.api.topic.CreateTopicsApi;
import io.millrace.server.api.topic.DeleteTopicsApi;
import io.millrace.server.api.topic.ListPartitionReassignmentsApi;
import io.millrace.server.api.topic.TopicCreator;
import io.millrace.server.api.transaction.TransactionApis;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.config.AclSettings;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.config.QueueSettings;
import io.millrace.server.config.StreamsGroupSettings;
import io.millrace.server.config.view.GroupConfig;
import io.millrace.server.config.view.Limits;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.node.Node;
import io.millrace.server.replica.CoordinatorLogs;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.RoleListener;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.quota.ClientQuotas;
import io.millrace.server.transaction.LocalMarkers;
import io.millrace.server.transaction.MarkerSender;
import io.millrace.server.transaction.TransactionVerifier;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** What a broker offers on top of its node: the coordinators and every Kafka API. The simulator wires them here too. */
public record BrokerServices(List<RoleListener> coordinators, List<GuardedApi<?, ?>> apis) {
    /**
     * Where the services run.
     *
     * @param workers for what would hold up an event loop
     * @param disk for what may wait for a disk
     * @param clients makes a client with the broker's own rights over some of its APIs, on an event loop
     */
    public record Threads(
            Loop groups,
            Loop transactions,
            Executor workers,
            Executor disk,
            Function<List<GuardedApi<?, ?>>, ClusterClient> clients) {}

    /**
     * What an operator can change while the broker runs.
     *
     * @param logLevels empty if the logging is not the broker's to change
     */
    public record Controls(DynamicConfig settings, ClientQuotas quotas, Optional<LogLevels> logLevels) {}

    public static BrokerServices of(BrokerConfig config, Node node, Threads threads, Controls controls, Random random) {
        int nodeId = config.nodeId();
        MetadataManager metadata = node.metadata();
        Replicas replicas = node.replicas();
        Executor workers = threads.workers();
        Executor disk = threads.disk();

        var groups = new GroupCoordinator(
                nodeId,
                threads.groups(),
                metadata::image,
                new GroupConfig(config).settings(),
                GroupCoordinator.TYPES,
                random);
        metadata.subscribe(groups::onMetadata);
        follow(controls.settings(), node, groups);
        var markers = new LocalMarkers(
                replicas,
                groups,
                () -> Instant.ofEpochMilli(threads.transactions().nowEpochMs()));
        var transactions = new TransactionCoordinator(
                nodeId,
                threads.transactions(),
                metadata::image,
                ComponentSettings.transactions(config),
                node.producerIds()::next,
                new MarkerSender(nodeId, metadata, markers, node.peers()));
        var verifier = new TransactionVerifier(nodeId, metadata::image, transactions, node.peers());
        var internalTopics = new InternalTopics(config, metadata);
        var creation = new AutoTopicCreation(
                metadata, new TopicCreator(config, new TopicDefaults(config)), internalTopics, controls.quotas());

        List<GuardedApi<?, ?>> apis = new ArrayList<>(List.of(
                new ProduceApi(metadata, replicas, verifier, workers, new Limits(config).decompressedBatchBytes()),
                new FetchApi(node.fetches()),
                new ListOffsetsApi(replicas, disk),
                new OffsetForLeaderEpochApi(replicas),
                new DeleteRecordsApi(replicas, disk),
                new DescribeLogDirsApi(replicas, node.logs(), disk),
                new AlterReplicaLogDirsApi(node.mover()),
                new ElectLeadersApi(metadata),
                new DescribeQuorumApi(nodeId, metadata, node.peers())));
        apis.addAll(adminApis(config, metadata, controls, creation));
        apis.addAll(AclApis.of(metadata, AclSettings.enabled(config), workers));
        apis.addAll(GroupApis.of(groups, metadata, internalTopics, creation));
        apis.addAll(new TransactionApis(transactions, verifier, markers, node.producerIds())
                .of(metadata, internalTopics, workers));
        apis.addAll(ShareApis.of(config, node, new ShareCoordinator(groups), apis, threads.clients(), workers));
        return new BrokerServices(
                List.of(
                        new CoordinatorLogs(InternalTopic.OFFSETS, groups, metadata, disk),
                        new CoordinatorLogs(InternalTopic.TRANSACTIONS, transactions, metadata, disk)),
                apis);
    }

    private static void follow(DynamicConfig settings, Node node, GroupCoordinator groups) {
        node.metadata().subscribe(settings::onMetadata);
        settings.register(next -> () -> node.resizeFetchers(next.get(REPLICA_FETCHERS)), REPLICA_FETCHERS);
        settings.register(
                next -> {
                    var config = new GroupConfig(next);
                    config.checkAssignmentInterval();
                    return () -> groups.reconfigure(config.settings());
                },
                CONSUMER_ASSIGNMENT_INTERVAL_MS,
                QueueSettings.ASSIGNMENT_INTERVAL_MS.fallback(),
                StreamsGroupSettings.ASSIGNMENT_INTERVAL_MS);
    }

    /** The APIs that describe the cluster and manage its topics, settings, users and quotas. */
    private static List<GuardedApi<?, ?>> adminApis(
            BrokerConfig config, MetadataManager metadata, Controls controls, AutoTopicCreation creation) {
        ClientQuotas quotas = controls.quotas();
        var defaults = new TopicDefaults(config);
        var creator = new TopicCreator(config, defaults);
        var types = new ResourceTypes(config, defaults, controls.settings(), controls.logLevels());
        Optional<AutoTopicCreation> autoCreation =
                config.get(AUTO_CREATE_TOPICS) ? Optional.of(creation) : Optional.empty();
        return List.of(
                new MetadataApi(metadata, autoCreation),
                new DescribeClusterApi(metadata),
                new DescribeTopicPartitionsApi(metadata, config.get(DESCRIBE_PARTITIONS_LIMIT)),
                new CreateTopicsApi(metadata, creator, quotas),
                new DeleteTopicsApi(metadata, config.get(DELETE_TOPICS), quotas),
                new CreatePartitionsApi(metadata, new Limits(config), quotas),
                new DescribeConfigsApi(metadata, types),
                new AlterConfigsApi(metadata, types),
                new IncrementalAlterConfigsApi(metadata, types),
                new ListConfigResourcesApi(metadata, types),
                new DescribeClientQuotasApi(metadata),
                new AlterClientQuotasApi(metadata, controls.settings().loop()),
                new AlterPartitionReassignmentsApi(metadata, defaults),
                new ListPartitionReassignmentsApi(metadata),
                new DescribeUserScramCredentialsApi(metadata),
                new AlterUserScramCredentialsApi(metadata),
                new UnregisterBrokerApi(metadata),
                new UpdateFeaturesApi(metadata));
    }
}
