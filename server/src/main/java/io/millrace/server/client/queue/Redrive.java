package io.millrace.server.client.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.producer.InternalProducer;
import io.millrace.server.client.producer.NewRecord;
import io.millrace.server.client.producer.RecordMetadata;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Writes a group's dead letters back to the partitions that they came from. It reads them as a share group of its own,
 * so each is sent back once however many redrives run, and twice only if one is cut off.
 */
public final class Redrive {
    private static final String GROUP_SUFFIX = ".redrive";
    private static final ReadLimits ROUND = new ReadLimits(1 << 20, 500, /* asText= */ false);
    private static final int MAX_LETTERS = 10_000;
    private static final short ALL_REPLICAS = -1;

    /**
     * How many letters one call has dealt with.
     *
     * @param skipped letters of other groups, and those without their job's record
     * @param hasMore whether it stopped at the limit for one call
     */
    public record Result(int redriven, int skipped, boolean hasMore) {}

    private final ClusterClient client;
    private final InternalProducer producer;
    private final String groupId;
    private final long beforeMs;
    private final JobAcknowledger acknowledger;
    private int redriven;
    private int skipped;

    /** @param beforeMs later letters stay, or a job that fails again at once would keep the redrive going */
    public Redrive(ClusterClient client, InternalProducer producer, String groupId, long beforeMs) {
        this.client = client;
        this.producer = producer;
        this.groupId = groupId;
        this.beforeMs = beforeMs;
        this.acknowledger = new JobAcknowledger(client);
    }

    public CompletableFuture<Result> run(Topic letters) {
        client.caller().require(Operation.READ, ResourceType.GROUP, groupId + GROUP_SUFFIX);
        client.caller().require(Operation.READ, ResourceType.TOPIC, letters.name());
        return Futures.inTurn(TopicPartition.allOf(letters), partition -> drain(letters, partition))
                .thenApply(done -> new Result(redriven, skipped, isAtLimit()));
    }

    private boolean isAtLimit() {
        return redriven + skipped >= MAX_LETTERS;
    }

    private CompletableFuture<Void> drain(Topic letters, TopicPartition partition) {
        if (isAtLimit()) return completedFuture(null);
        return new JobReceiver(client, groupId + GROUP_SUFFIX, letters, List.of(partition), ROUND)
                .receive(Duration.ZERO)
                .thenCompose(jobs -> {
                    List<Job> due = jobs.stream()
                            .takeWhile(job -> job.item().record().timestamp() < beforeMs)
                            .toList();
                    List<CompletableFuture<?>> sent = sendBack(due);
                    return Futures.allOf(sent)
                            .exceptionally(failure -> null)
                            .thenCompose(ended -> settle(jobs, sent))
                            .thenCompose(settled -> Futures.allOf(sent))
                            .thenCompose(done -> due.isEmpty() || due.size() < jobs.size()
                                    ? completedFuture(null)
                                    : drain(letters, partition));
                });
    }

    /** Each letter's outcome. */
    private List<CompletableFuture<?>> sendBack(List<Job> due) {
        List<CompletableFuture<?>> outcomes = new ArrayList<>(Collections.nCopies(due.size(), completedFuture(null)));
        Map<String, List<Integer>> byTopic = new TreeMap<>();
        for (int i = 0; i < due.size(); i++) {
            LogRecord letter = due.get(i).item().record();
            boolean isOurs = DeadLetter.find(letter, DeadLetter.GROUP).equals(Optional.of(groupId))
                    && DeadLetter.find(letter, DeadLetter.COPIED).isPresent();
            if (isOurs)
                byTopic.computeIfAbsent(
                                DeadLetter.find(letter, DeadLetter.TOPIC).orElse(""), absent -> new ArrayList<>())
                        .add(i);
            else skipped++;
        }
        byTopic.forEach((name, places) -> {
            CompletableFuture<List<CompletableFuture<RecordMetadata>>> written = completedFuture(name)
                    .thenApply(this::writable)
                    .thenApply(topic -> producer.send(
                            topic,
                            places.stream()
                                    .map(i -> jobOf(due.get(i).item().record(), topic))
                                    .toList(),
                            ALL_REPLICAS));
            IntStream.range(0, places.size())
                    .forEach(i -> outcomes.set(
                            places.get(i),
                            written.thenCompose(each -> Futures.on(client.loop(), each.get(i)))
                                    .thenRun(() -> redriven++)));
        });
        return outcomes;
    }

    private Topic writable(String name) {
        client.caller().require(Operation.WRITE, ResourceType.TOPIC, name);
        return client.image()
                .topic(name)
                .orElseThrow(() -> new ClientException(
                        Kind.NOT_FOUND,
                        "unknown_topic",
                        null,
                        "A dead letter came from the topic " + Quote.of(name)
                                + ", which does not exist. Create it, and redrive again."));
    }

    private NewRecord jobOf(LogRecord letter, Topic topic) {
        Integer partition = DeadLetter.find(letter, DeadLetter.PARTITION)
                .filter(text -> text.matches("\\d{1,9}"))
                .map(Integer::valueOf)
                .filter(topic::hasPartition)
                .orElse(null);
        return new NewRecord(
                partition, client.loop().nowEpochMs(), letter.key(), letter.value(), DeadLetter.ownHeaders(letter));
    }

    private CompletableFuture<Void> settle(List<Job> jobs, List<CompletableFuture<?>> sent) {
        List<JobReceipt> done = new ArrayList<>();
        List<JobReceipt> left = new ArrayList<>();
        for (int i = 0; i < jobs.size(); i++) {
            boolean isDone = i < sent.size() && !sent.get(i).isCompletedExceptionally();
            (isDone ? done : left).add(jobs.get(i).receipt());
        }
        return acknowledger
                .acknowledgeQuietly(left, AcknowledgeType.RETURN)
                .thenCompose(returned -> Futures.allOf(acknowledger.acknowledge(done, AcknowledgeType.ACCEPT)));
    }
}
