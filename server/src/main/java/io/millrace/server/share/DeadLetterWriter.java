package io.millrace.server.share;

import static io.millrace.server.config.QueueSettings.DEAD_LETTER_AUTO_CREATE;
import static io.millrace.server.config.QueueSettings.DEAD_LETTER_PREFIX;
import static io.millrace.server.config.TopicSettings.MAX_MESSAGE_BYTES;
import static io.millrace.server.config.TopicSettings.TAKES_DEAD_LETTERS;

import io.millrace.coordinator.group.share.OffsetRanges;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.consumer.ReplyBudget;
import io.millrace.server.client.producer.NewRecord;
import io.millrace.server.client.producer.RecordMetadata;
import io.millrace.server.client.queue.DeadLetter;
import io.millrace.server.common.AsyncSemaphore;
import io.millrace.server.common.Futures;
import io.millrace.server.config.BrokerLayers;
import io.millrace.server.config.QueueSettings;
import io.millrace.server.config.TopicSettings;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.config.view.TopicDefaults;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one share partition's dead letters, a batch's at a time. A record stays ARCHIVING until its letter is
 * acknowledged, however long that takes, so a failover may write a letter twice and never drops one.
 */
final class DeadLetterWriter {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterWriter.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(2);
    private static final int MAX_ROUNDS = 4;
    private static final ReadLimits ROUND = new ReadLimits(4 << 20, 10_000, /* asText= */ false);

    private static final short ALL_REPLICAS = -1;

    private record Letter(long offset, NewRecord record) {}

    private final ShareEnvironment environment;
    private final String groupId;
    private final TopicPartition source;
    private final Deliveries deliveries;
    private final BatchReader reader;
    private final StateWriter writer;
    private final Runnable onChange;
    /** Where this pass goes on. It skips a letter that failed, so that one which is too large holds up no other. */
    private long position;

    private boolean passHasFailed;
    private boolean isBusy;
    private String lastWarning = "";

    DeadLetterWriter(
            ShareEnvironment environment,
            String groupId,
            TopicPartition source,
            Deliveries deliveries,
            BatchReader reader,
            StateWriter writer,
            Runnable onChange) {
        this.environment = environment;
        this.groupId = groupId;
        this.source = source;
        this.deliveries = deliveries;
        this.reader = reader;
        this.writer = writer;
        this.onChange = onChange;
    }

    /** Limits how many partitions hold decoded jobs at once. */
    static AsyncSemaphore rounds(Loop loop) {
        return new AsyncSemaphore(
                loop,
                MAX_ROUNDS,
                ClusterClient.RETRY_TIMEOUT,
                () -> new ClusterError(
                        Errors.REQUEST_TIMED_OUT, "The letters of other partitions are slow to be written."));
    }

    /** Does what can be done now. Call it after every change and every read. */
    void run() {
        UnsettledRecords records = deliveries.records();
        if (isBusy || records.firstArchivingFrom(0).isEmpty()) return;
        QueueConfig config = deliveries.config();
        // A letter to the topic that it came from would be delivered and given up for ever.
        if (config.deadLetterTopic().isEmpty() || config.deadLetterTopic().equals(source.topic())) {
            deliveries.abandonDeadLetters();
            return;
        }
        OptionalLong first = records.firstArchivingFrom(position);
        if (first.isEmpty()) {
            position = 0;
            isBusy = true;
            environment.loop().schedule(passHasFailed ? RETRY_DELAY : Duration.ZERO, this::rest);
            passHasFailed = false;
            return;
        }
        ShareBatch batch = reader.find(first.getAsLong(), BatchReader.OLD_RECORDS_BYTES);
        if (batch == null) return;
        deliveries.settleMissing(batch);
        List<Range<Integer>> dead = records.archivingWithin(first.getAsLong(), batch.lastOffset);
        if (dead.isEmpty()) {
            onChange.run();
            return;
        }
        isBusy = true;
        // Stored first, so that a replaced leader writes no letter for a job that its successor finished.
        CompletableFuture<?> round = writer.store()
                .thenAccept(error -> ClusterError.check(error.code()))
                .thenCompose(stored -> findTopic(config))
                .thenCompose(topic -> environment.deadLetterRounds().spend(1, () -> write(batch, dead, topic, config)));
        environment.loop().await(round, (done, failure) -> {
            if (failure != null) fail(Long.MAX_VALUE, failure);
            rest();
        });
    }

    private void rest() {
        isBusy = false;
        onChange.run();
    }

    private CompletableFuture<Topic> findTopic(QueueConfig config) {
        ClusterClient client = environment.client();
        MetadataImage image = client.image();
        String name = config.deadLetterTopic();
        Optional<String> fault = config.deadLetterFault(environment.config(), image);
        if (fault.isEmpty())
            return CompletableFuture.completedFuture(image.topic(name).orElseThrow());
        var broker = new BrokerLayers(environment.config(), image);
        if (image.topic(name).isPresent()
                || !broker.get(DEAD_LETTER_AUTO_CREATE)
                || !name.startsWith(broker.get(DEAD_LETTER_PREFIX))) {
            throw new ClusterError(Errors.INVALID_CONFIG, fault.get());
        }
        int maxBytes = new TopicDefaults(environment.config())
                .resolve(image, image.topic(source.topic()).orElseThrow())
                .get(MAX_MESSAGE_BYTES);
        var topic = new CreatableTopic().setName(name).setNumPartitions(-1).setReplicationFactor((short) -1);
        new TreeMap<>(Map.of(
                        TAKES_DEAD_LETTERS.name(),
                        true,
                        MAX_MESSAGE_BYTES.name(),
                        TopicSettings.withRoomForDeadLetters(maxBytes)))
                .forEach((setting, value) -> topic.configs()
                        .add(new CreatableTopicConfig().setName(setting).setValue(value.toString())));
        var admin = new TopicAdmin(client);
        return admin.create(topic).thenCompose(created -> admin.find(name, "topic"));
    }

    private CompletableFuture<Void> write(
            ShareBatch batch, List<Range<Integer>> dead, Topic topic, QueueConfig config) {
        return CompletableFuture.supplyAsync(() -> lettersOf(batch, dead, topic, config), environment.workers())
                .thenComposeAsync(
                        letters -> letters.isEmpty() ? skipTooLarge(dead.get(0).first()) : send(topic, letters),
                        environment.loop());
    }

    /** On a worker. Empty if the first is too large. */
    private List<Letter> lettersOf(ShareBatch batch, List<Range<Integer>> dead, Topic topic, QueueConfig config) {
        var counts = new OffsetRanges<Integer>();
        dead.forEach(range -> counts.put(range.first(), range.last(), range.value()));
        int maxBytes = (int) Math.min(
                Integer.MAX_VALUE, (long) environment.client().readMemory().maxRecordBytes() + batch.bytes.remaining());
        List<LogRecord> jobs =
                config.copiesDeadRecords() ? batch.read(counts, new ReplyBudget(ROUND, maxBytes)) : blanksFor(dead);
        return jobs.stream()
                .map(job -> letterOf(
                        job, Objects.requireNonNull(counts.from(job.offset())).value(), topic, config))
                .toList();
    }

    private static List<LogRecord> blanksFor(List<Range<Integer>> dead) {
        return dead.stream()
                .flatMapToLong(range -> LongStream.rangeClosed(range.first(), range.last()))
                .limit(ROUND.maxRecords())
                .mapToObj(offset -> new LogRecord(offset, 0, null, null, List.of()))
                .toList();
    }

    private Letter letterOf(LogRecord job, int deliveryCount, Topic topic, QueueConfig config) {
        return new Letter(
                job.offset(),
                new NewRecord(
                        source.index() % topic.partitionCount(),
                        environment.loop().nowEpochMs(),
                        job.key(),
                        job.value(),
                        DeadLetter.headersOf(job, source, groupId, deliveryCount, config)));
    }

    private CompletableFuture<Void> send(Topic topic, List<Letter> letters) {
        List<CompletableFuture<RecordMetadata>> outcomes = environment
                .producer()
                .send(topic, letters.stream().map(Letter::record).toList(), ALL_REPLICAS);
        return Futures.allOf(outcomes)
                .handleAsync(
                        (all, anyFailure) -> {
                            for (int i = 0; i < letters.size(); i++) {
                                long offset = letters.get(i).offset();
                                Throwable failure = outcomes.get(i)
                                        .handle((written, cause) -> cause)
                                        .join();
                                if (failure != null) {
                                    fail(offset + 1, failure);
                                    break;
                                }
                                deliveries.onDeadLettersWritten(offset, offset);
                            }
                            return null;
                        },
                        environment.loop());
    }

    private CompletableFuture<Void> skipTooLarge(long offset) {
        fail(
                offset + 1,
                new ClusterError(
                        Errors.MESSAGE_TOO_LARGE,
                        "The job at offset " + offset
                                + " takes more than this broker's heap allows for a letter. Raise the heap, or set the group's "
                                + QueueSettings.DEAD_LETTER_COPY.name() + "=false."));
        return CompletableFuture.completedFuture(null);
    }

    private void fail(long nextPosition, Throwable failure) {
        position = nextPosition;
        passHasFailed = true;
        String warning = String.valueOf(Futures.unwrap(failure).getMessage());
        if (ClusterError.errorOf(failure) == Errors.NOT_LEADER_OR_FOLLOWER || warning.equals(lastWarning)) return;
        lastWarning = warning;
        LOG.warn(
                "Share group {} keeps dead jobs of {} until their letters can be written. {}",
                groupId,
                source,
                warning);
    }
}
