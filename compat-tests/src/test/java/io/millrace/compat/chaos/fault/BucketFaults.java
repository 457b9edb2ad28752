package io.millrace.compat.chaos.fault;

import io.millrace.compat.chaos.rig.BucketHost;
import io.millrace.compat.harness.S3Server;
import java.util.List;
import java.util.function.Consumer;

/** What can go wrong with the S3 server, short of losing its objects. */
final class BucketFaults {
    private BucketFaults() {}

    static void kill(Scene scene) {
        disable(scene, server -> server.process().kill(), S3Server::launch);
    }

    static void freeze(Scene scene) {
        disable(
                scene,
                server -> server.process().freeze(),
                server -> server.process().thaw());
    }

    private static void disable(Scene scene, Consumer<S3Server> begin, Consumer<S3Server> end) {
        BucketHost bucket = scene.rig().bucket().orElseThrow();
        scene.play("the S3 server", List.of(bucket.lock()), () -> {
            begin.accept(bucket.server());
            scene.lastMs(1_500, 10_000);
            end.accept(bucket.server());
        });
    }
}
