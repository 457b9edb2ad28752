package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Event.Isolation;
import io.millrace.compat.chaos.rig.Rig;
import io.millrace.compat.chaos.rig.Waiting;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicIdException;

/**
 * A topic that is deleted and created again. Each incarnation has a writer and a closing read of its own, so a record that
 * outlives its topic shows as one that was never sent.
 */
final class Mayfly {
    private static final String TOPIC = Topics.MAYFLY.get(0).topic();

    private final Context context;
    private final Rig rig;
    private final Operator operator;
    private final Random random;
    private Uuid id = Uuid.ZERO_UUID;
    private Writer writer;
    private int lives;

    Mayfly(Context context, Rig rig, Operator operator, Random random) {
        this.context = context;
        this.rig = rig;
        this.operator = operator;
        this.random = random;
    }

    synchronized void start() {
        create();
        startWriter();
    }

    synchronized void recreate() {
        close();
        var straggler = new Straggler(context);
        straggler.start();
        try {
            // By id, so that a request that a split has held up cannot delete the next incarnation.
            operator.insist(
                    "delete " + TOPIC,
                    admin -> admin.deleteTopics(TopicCollection.ofTopicIds(List.of(id)))
                            .all(),
                    UnknownTopicIdException.class);
            create();
        } finally {
            straggler.stop();
        }
        startWriter();
    }

    synchronized void close() {
        writer.stop();
        // A deposed leader that has yet to hear of it would end the closing read early.
        operator.awaitAgreement(TOPIC);
        new ClosingRead(context, Topics.MAYFLY).readLeaders();
    }

    void abandon() {
        if (writer != null) writer.askToStop();
    }

    /** Waits until every broker has the new incarnation: one that is cut off goes on serving the old. */
    private void create() {
        Uuid old = id;
        Waiting.whileThereIs(() -> {
            operator.insist(
                    "create " + TOPIC,
                    admin -> admin.createTopics(List.of(Topics.toCreate(Topics.MAYFLY, rig)))
                            .all(),
                    TopicExistsException.class);
            for (var machine : rig.machines()) {
                var seen = machine.view().map(view -> view.topics().find(TOPIC));
                if (seen.isEmpty() || seen.get().topicId().equals(old)) {
                    return Optional.of(machine + " does not have the new " + TOPIC);
                }
                id = seen.get().topicId();
            }
            return Optional.empty();
        });
    }

    private void startWriter() {
        context.reincarnate(TOPIC);
        writer = new Writer("mayfly-" + ++lives, context, Topics.MAYFLY, Map.of(), new Random(random.nextLong()));
        writer.start();
    }

    /** Writes and reads right through a deletion. Nothing is promised to it, so nothing is recorded. */
    private static final class Straggler extends Worker {
        Straggler(Context context) {
            super("straggler", context);
        }

        @Override
        void live() {
            var producer = context.producer(name, Map.of("max.block.ms", 500));
            var consumer = context.consumer(name, Isolation.READ_UNCOMMITTED, Map.of());
            try {
                consumer.assign(Topics.MAYFLY);
                while (!isStopping()) {
                    var unused = producer.send(new ProducerRecord<>(TOPIC, Context.UNRECORDED));
                    consumer.poll(Duration.ofMillis(50));
                    Waiting.sleepMs(20);
                }
            } finally {
                producer.close(Duration.ZERO);
                consumer.close(CloseOptions.timeout(Duration.ZERO));
            }
        }
    }
}
