package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import java.time.Duration;
import java.util.function.ObjDoubleConsumer;

/** Compares what the same requests cost two brokers, one with ten times the other's {@link Crowd}. They take turns. */
final class Tenfold {
    private static final int WARM_UP_TURNS = 4;

    private Tenfold() {}

    static void measure(Stage stage) {
        try (Cluster first = stage.ownCluster(1).create();
                Cluster second = stage.ownCluster(1).create()) {
            compare(first, second, stage.plan(), stage::note);
        }
    }

    private static void compare(Cluster first, Cluster second, Plan plan, ObjDoubleConsumer<Figure> figures) {
        Duration warmUpTurn = plan.warmUp()
                .dividedBy(2L * WARM_UP_TURNS * Crowd.FIGURES.size())
                .plusMillis(1);
        Duration turn = plan.runTime().dividedBy(6);
        try (var small = new Crowd(first, plan.partitions() / 10);
                var large = new Crowd(second, plan.partitions())) {
            for (int i = 0; i < WARM_UP_TURNS; i++) {
                for (Figure figure : Crowd.FIGURES) ratio(small, large, figure, warmUpTurn);
            }
            for (int i = 0; i < plan.runs(); i++) {
                for (Figure figure : Crowd.FIGURES) figures.accept(figure, ratio(small, large, figure, turn));
            }
        }
    }

    private static double ratio(Crowd small, Crowd large, Figure figure, Duration turn) {
        return large.cpuNsPerRequest(figure, turn) / small.cpuNsPerRequest(figure, turn);
    }
}
