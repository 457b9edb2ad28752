package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event;
import io.millrace.compat.chaos.rig.Waiting;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.ShareRequests;
import io.millrace.compat.harness.Topic;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import javax.net.SocketFactory;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.Utils;

/** A worker of the same queue on a raw socket, which knows when each fetch began and each acceptance was confirmed. */
final class RawQueueWorker extends Worker {
    private static final int ROUNDS_PER_CONNECTION = 10;

    private final Clients clients;
    private final Random random;

    RawQueueWorker(Context context, Clients clients, Random random) {
        super("raw-queue-worker", context);
        this.clients = clients;
        this.random = random;
    }

    @Override
    void live() {
        String name = Topics.PLAIN.get(0).topic();
        try {
            TopicDescription topic = clients.admin()
                    .describeTopics(List.of(name))
                    .allTopicNames()
                    .get(3, TimeUnit.SECONDS)
                    .get(name);
            // Any replica, so that one which has been replaced as leader is asked too.
            List<Node> replicas = topic.partitions().get(0).replicas();
            Node broker = replicas.get(random.nextInt(replicas.size()));
            if (!broker.isEmpty())
                work(broker, new ShareRequests(QueueWorker.GROUP, new Topic(name, topic.topicId(), 1)));
        } catch (ExecutionException | java.util.concurrent.TimeoutException | UncheckedIOException fault) {
            // The next attempt asks again.
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        Waiting.sleepMs(100);
    }

    private void work(Node broker, ShareRequests group) {
        String partition = Topics.PLAIN.get(0).toString();
        try (var client = new RawClient(
                SocketFactory.getDefault(),
                new InetSocketAddress(broker.host(), broker.port()),
                Duration.ofSeconds(3))) {
            for (int round = 0, epoch = 0; round < ROUNDS_PER_CONNECTION && !isStopping(); round++) {
                long fromMs = history.nowMs();
                var fetched = client.call(
                        group.fetch(name, epoch++, 5)
                                .setShareAcquireMode((byte) 1)
                                .setMaxWaitMs(300),
                        2,
                        ShareFetchResponseData.class);
                var answers = fetched.responses().stream()
                        .flatMap(topic -> topic.partitions().stream())
                        .toList();
                if (fetched.errorCode() != 0 || answers.stream().anyMatch(answer -> answer.errorCode() != 0)) return;
                List<Long> locked = new ArrayList<>();
                for (var answer : answers) {
                    for (var record : ((MemoryRecords) answer.records()).records()) {
                        long offset = record.offset();
                        if (answer.acquiredRecords().stream()
                                .noneMatch(range -> range.firstOffset() <= offset && offset <= range.lastOffset()))
                            continue;
                        history.add(new Event.Delivery(
                                fromMs, history.nowMs(), partition, offset, Utils.utf8(record.key())));
                        locked.add(offset);
                    }
                }
                for (long offset : locked) {
                    history.add(new Event.Acceptance(history.nowMs(), partition, offset, false));
                    var reply = client.call(
                            group.acknowledge(name, epoch++, offset, offset, ShareRequests.ACCEPT),
                            2,
                            ShareAcknowledgeResponseData.class);
                    if (reply.errorCode() != 0
                            || reply.responses()
                                            .iterator()
                                            .next()
                                            .partitions()
                                            .get(0)
                                            .errorCode()
                                    != 0) return;
                    history.add(new Event.Acceptance(history.nowMs(), partition, offset, true));
                }
            }
        }
    }
}
