package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.config.ConfigResource;

/** The Java share consumer, in a group that orders {@link Topics#PLAIN} by key. It fails some jobs once. */
final class QueueWorker extends Worker {
    static final String GROUP = "queue";

    private final Random random;

    QueueWorker(Context context, Random random) {
        super("queue-worker", context);
        this.random = random;
        context.progress().expect(name + " is given a job");
    }

    static void configure(Operator operator) {
        List<AlterConfigOp> settings = Map.of(
                        "share.auto.offset.reset",
                        "earliest",
                        "share.ordering",
                        "key",
                        "share.retry.backoff.ms",
                        "20",
                        "share.retry.backoff.max.ms",
                        "100")
                .entrySet()
                .stream()
                .map(setting -> new AlterConfigOp(
                        new ConfigEntry(setting.getKey(), setting.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        operator.insist(
                "configure the queue",
                admin -> admin.incrementalAlterConfigs(
                                Map.of(new ConfigResource(ConfigResource.Type.GROUP, GROUP), settings))
                        .all());
    }

    /** Once nothing writes to the topic. */
    static void awaitEmpty(Operator operator) {
        operator.insist(
                "see the queue empty",
                admin -> admin.listShareGroupOffsets(Map.of(GROUP, new ListShareGroupOffsetsSpec()))
                        .partitionsToOffsetInfo(GROUP)
                        .thenApply(offsets -> {
                            if (offsets.values().stream()
                                    .allMatch(offset ->
                                            offset != null && offset.lag().equals(Optional.of(0L)))) return offsets;
                            throw new org.apache.kafka.common.errors.TimeoutException("jobs are left: " + offsets);
                        }));
    }

    @Override
    void live() {
        try (var consumer = context.shareConsumer(name, GROUP)) {
            consumer.subscribe(List.of(Topics.PLAIN.get(0).topic()));
            while (!isStopping()) {
                for (var job : consumer.poll(Duration.ofMillis(200))) {
                    String partition = job.topic() + "-" + job.partition();
                    // The client fetches ahead, and does not say when.
                    history.add(new Event.Delivery(0, history.nowMs(), partition, job.offset(), job.key()));
                    context.progress().made(name + " is given a job", history.nowMs());
                    boolean fails = job.deliveryCount().orElseThrow() == 1 && random.nextInt(10) == 0;
                    if (!fails) history.add(new Event.Acceptance(history.nowMs(), partition, job.offset(), false));
                    consumer.acknowledge(job, fails ? AcknowledgeType.RELEASE : AcknowledgeType.ACCEPT);
                }
            }
        }
    }
}
