package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.History;
import io.millrace.compat.chaos.rig.Rig;
import io.millrace.compat.chaos.rig.Waiting;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.http.Http;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/**
 * A topic that is written on the rig's source and copied by a link. Its partitions have one name in the history for both
 * sides, so the checker holds the copy to the source's records and offsets.
 */
final class Link {
    private final Rig rig;
    private final Context atSource;
    private final Writer writer;

    Link(Rig rig, History history) {
        this.rig = rig;
        atSource = new Context(rig.source().clients(), history);
        writer = new Writer(
                "source-writer", atSource, Topics.LINKED, Map.of("delivery.timeout.ms", 120_000), new Random(0));
    }

    /** On a healthy cluster. */
    void start() {
        Cluster source = rig.source();
        source.broker(1).awaitReady();
        source.clients().createTopic(Topics.toLink());
        writer.start();
        http().post("/links", "{'name': 'chaos', 'from': '%s'}", source.bootstrap())
                .ok();
    }

    /** On a healthy cluster: reads the source whole, and waits until the link says that it has copied all of it. */
    void close() {
        writer.stop();
        new ClosingRead(atSource, Topics.LINKED).readSource();
        Http http = http();
        Waiting.whileThereIs(() -> Optional.of(http.get("/links/chaos").json())
                .filter(status -> !status.path("state").asText().equals("caught_up"))
                .map(status -> "the link has not caught up: " + status));
    }

    void abandon() {
        writer.askToStop();
    }

    private Http http() {
        return new Http(rig.cluster().broker(1));
    }
}
