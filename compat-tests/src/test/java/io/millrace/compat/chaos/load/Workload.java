package io.millrace.compat.chaos.load;

import static io.millrace.compat.chaos.history.Event.Isolation.READ_COMMITTED;
import static io.millrace.compat.chaos.history.Event.Isolation.READ_UNCOMMITTED;

import io.millrace.compat.chaos.history.History;
import io.millrace.compat.chaos.rig.Rig;
import io.millrace.compat.chaos.rig.Waiting;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.TopicExistsException;

/** All of a round's clients: the official Java ones, at up to 300 records a second, and 50 more through a link. */
public final class Workload implements AutoCloseable {
    private final Rig rig;
    private final Operator operator;
    private final Context context;
    private final Mayfly mayfly;
    private final Link link;
    private final List<Worker> workers = new ArrayList<>();
    private final List<Worker> queueWorkers;

    public Workload(Rig rig, Operator operator, History history, Random random) {
        this.rig = rig;
        this.operator = operator;
        context = new Context(rig.cluster().clients(), history);
        mayfly = new Mayfly(context, rig, operator, fork(random));
        link = new Link(rig, history);
        queueWorkers = List.of(
                new QueueWorker(context, fork(random)),
                new RawQueueWorker(context, rig.cluster().clients(), fork(random)));
        addWriter("patient", Map.of("delivery.timeout.ms", 120_000), random);
        addWriter("hasty", Map.of("delivery.timeout.ms", 4_000, "compression.type", "lz4"), random);
        var uncommitted = new Reader("uncommitted", context, Topics.READABLE, READ_UNCOMMITTED, Map.of(), fork(random));
        var committed = new Reader("committed", context, Topics.READABLE, READ_COMMITTED, Map.of(), fork(random));
        var nearby = new Reader(
                "nearby", context, Topics.READABLE, READ_COMMITTED, Map.of("client.rack", Rig.rackOf(1)), fork(random));
        workers.addAll(List.of(uncommitted, committed, nearby));
        Map<String, ?> classic =
                Map.of("session.timeout.ms", 6_000, "heartbeat.interval.ms", 1_000, "max.poll.interval.ms", 15_000);
        Map<String, ?> modern = Map.of("group.protocol", "consumer", "max.poll.interval.ms", 15_000);
        for (int number = 1; number <= 2; number++) {
            workers.add(new Transactor("transactor-" + number, context, fork(random)));
            workers.add(new GroupMember("classic-group", number, context, READ_COMMITTED, classic, fork(random)));
            workers.add(new GroupMember("consumer-group", number, context, READ_UNCOMMITTED, modern, fork(random)));
        }
    }

    /** Returns once every client has done each of its duties. */
    public void start() {
        // First, so that a broker which knows the topic knows the settings too.
        QueueWorker.configure(operator);
        var topics = Stream.of(Topics.PLAIN, Topics.LEDGER, Topics.TABLE)
                .map(partitions -> Topics.toCreate(partitions, rig))
                .toList();
        for (var topic : topics) {
            operator.insist(
                    "create " + topic.name(),
                    admin -> admin.createTopics(List.of(topic)).all(),
                    TopicExistsException.class);
        }
        workers.forEach(Worker::start);
        queueWorkers.forEach(Worker::start);
        link.start();
        mayfly.start();
        awaitProgress();
    }

    /** Waits until every client has done each of its duties once more. */
    public void awaitProgress() {
        long sinceMs = context.history().nowMs();
        Waiting.whileThereIs(() -> Optional.of(context.progress().undoneSince(sinceMs))
                .filter(undone -> !undone.isEmpty())
                .map(undone -> "still waiting until " + String.join(", ", undone)));
    }

    public void recreateTopic() {
        mayfly.recreate();
    }

    /** From now on a consumer of this partition, such as {@code orders-0}, may meet a batch that fails its checksum. */
    public void expectDamageIn(String partition) {
        context.expectDamageIn(partition);
    }

    /** On a healthy cluster: stops the clients, and reads every replica of every partition. */
    public void finish() {
        workers.forEach(Worker::askToStop);
        mayfly.abandon();
        link.abandon();
        workers.forEach(Worker::stop);
        mayfly.close();
        link.close();
        QueueWorker.awaitEmpty(operator);
        queueWorkers.forEach(Worker::stop);
        var closing = new ClosingRead(context, Topics.READABLE);
        closing.readLeaders();
        rig.machines().forEach(machine -> closing.readFollowers(Rig.rackOf(machine.id())));
    }

    @Override
    public void close() {
        queueWorkers.forEach(Worker::askToStop);
        workers.forEach(Worker::askToStop);
        mayfly.abandon();
        link.abandon();
    }

    private void addWriter(String name, Map<String, ?> settings, Random random) {
        var writer = new Writer(name, context, Topics.LASTING, settings, fork(random));
        writer.expectProgress();
        workers.add(writer);
    }

    private static Random fork(Random random) {
        return new Random(random.nextLong());
    }
}
