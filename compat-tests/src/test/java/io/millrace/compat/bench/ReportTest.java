package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
    private final Results results = new Results();

    @Test
    void comparesMediansWithTargetsInBothDirections() {
        add(Contender.MILLRACE, Figure.SMALL_RATE, 40_000, 70_000, 50_000);
        add(Contender.KAFKA, Figure.SMALL_RATE, 9_000, 11_000);
        add(Contender.MILLRACE_UNSYNCED, Figure.SMALL_RATE, 80_000);
        add(Contender.KAFKA_SYNCED, Figure.SMALL_RATE, 2_500);
        add(Contender.MILLRACE_UNSYNCED, Figure.SMALL_CPU, 9);
        add(Contender.KAFKA, Figure.SMALL_CPU, 50);

        assertThat(rows(Load.SMALL))
                .containsSubsequence(
                        "Defaults: Millrace syncs, Kafka does not",
                        "|small, requests/s|50,000 ±30%|10,000 ±10%|5.00x|>= 2x|met|",
                        "Both unsynced: Millrace with flush.messages at its maximum",
                        "|small, requests/s|80,000|10,000 ±10%|8.00x|>= 4.5x|met|",
                        "|small, broker CPU us/request|9.00|50.0|0.180x|<= 0.17x|MISSED|",
                        "Both synced: Kafka with flush.messages=1",
                        "|small, requests/s|50,000 ±30%|2,500|20.0x|||");
    }

    @Test
    void givesNoVerdictWithoutTheFiguresItNeeds() {
        add(Contender.MILLRACE, Figure.FSYNC_RATE, 100);
        add(Contender.MILLRACE, Figure.FAILOVER_WAIT, 2.5);
        assertThat(rows(Load.FSYNC)).contains("|fsync, requests/s|100|-|-|>= 8x||");
        assertThat(rows(Load.FAILOVER)).contains("|failover, longest send s|2.50|-|-|<= 2|MISSED|");
    }

    @Test
    void judgesAFigureAgainstALowerBound() {
        add(Contender.MILLRACE, Figure.LINK_SPEEDUP, 2.9);
        assertThat(rows(Load.LINK)).contains("|link, x MirrorMaker 2|2.90|-|-|>= 3|MISSED|");

        add(Contender.MILLRACE, Figure.LINK_SPEEDUP, 3, 4);
        assertThat(rows(Load.LINK)).contains("|link, x MirrorMaker 2|3.00 ±18%|-|-|>= 3|met|");
    }

    @Test
    void showsHowNearTheLimitIsAndHowFarItIsFromKafka() {
        add(Contender.MILLRACE_UNSYNCED, Figure.BULK_PRODUCE, 2_400);
        add(Contender.LIMIT, Figure.BULK_PRODUCE, 3_000);
        add(Contender.KAFKA, Figure.BULK_PRODUCE, 1_000);
        assertThat(rows(Load.BULK)).endsWith("|bulk produce, MB/s|2,400|3,000|0.800x|3.00x|");
    }

    @Test
    void includesSavedFiguresOfLoadsThatWereNotRunAgain() {
        var earlier = new Results();
        earlier.add(Contender.MILLRACE, Figure.FAILOVER_WAIT, 0.25);
        earlier.toLines().forEach(results::addLine);
        assertThat(rows(Load.BULK)).contains("|failover, longest send s|0.250|-|-|<= 2|met|");
    }

    private void add(Contender contender, Figure figure, double... values) {
        for (double value : values) {
            results.add(contender, figure, value);
        }
    }

    private List<String> rows(Load load) {
        var plan = new Plan(EnumSet.of(load), 3, Duration.ZERO, Duration.ZERO, 0, 0);
        return new Report(plan, results)
                .render()
                .replaceAll(" *\\| *", "|")
                .lines()
                .toList();
    }
}
