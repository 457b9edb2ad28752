package io.millrace.compat.bench;

import static io.millrace.compat.bench.Target.atLeastTimesKafka;
import static io.millrace.compat.bench.Target.atMost;
import static io.millrace.compat.bench.Target.atMostTimesKafka;

/** The rows of the report. */
@SuppressWarnings("ImmutableEnumChecker") // Target is a record of an enum and a number
enum Figure {
    SMALL_RATE(Load.SMALL, "small, requests/s", atLeastTimesKafka(4.5)),
    SMALL_CPU(Load.SMALL, "small, broker CPU us/request", atMostTimesKafka(0.17)),
    SINGLE_P50(Load.SINGLE, "single, p50 us", atMostTimesKafka(0.6)),
    SINGLE_P99(Load.SINGLE, "single, p99 us", atMostTimesKafka(0.6)),
    CONTENDED_RATE(Load.CONTENDED, "contended, requests/s", Target.ABOVE_KAFKA),
    BULK_PRODUCE(Load.BULK, "bulk produce, MB/s", atLeastTimesKafka(5)),
    BULK_FETCH(Load.BULK, "bulk fetch, MB/s", atLeastTimesKafka(1.2)),
    TLS_PRODUCE(Load.TLS, "tls produce, MB/s", atLeastTimesKafka(1.5)),
    TLS_FETCH(Load.TLS, "tls fetch, MB/s", atLeastTimesKafka(1.5)),
    FSYNC_RATE(Load.FSYNC, "fsync, requests/s", atLeastTimesKafka(4)),
    JAVA_32_PLAIN(Load.JAVA_32, "java-32 plain, MB/s", Target.ABOVE_KAFKA),
    JAVA_32_PLAIN_CPU(Load.JAVA_32, "java-32 plain, broker CPU s/GB", atMostTimesKafka(0.5)),
    JAVA_32_LZ4(Load.JAVA_32, "java-32 lz4, MB/s", Target.ABOVE_KAFKA),
    JAVA_32_LZ4_CPU(Load.JAVA_32, "java-32 lz4, broker CPU s/GB", atMostTimesKafka(0.5)),
    JAVA_32_ZSTD(Load.JAVA_32, "java-32 zstd, MB/s", Target.ABOVE_KAFKA),
    JAVA_32_ZSTD_CPU(Load.JAVA_32, "java-32 zstd, broker CPU s/GB", atMostTimesKafka(0.5)),
    JAVA_1000_PLAIN(Load.JAVA_1000, "java-1000 plain, MB/s", Target.ABOVE_KAFKA),
    JAVA_1000_PLAIN_CPU(Load.JAVA_1000, "java-1000 plain, broker CPU s/GB", atMostTimesKafka(0.5)),
    JAVA_1000_LZ4(Load.JAVA_1000, "java-1000 lz4, MB/s", Target.ABOVE_KAFKA),
    JAVA_1000_LZ4_CPU(Load.JAVA_1000, "java-1000 lz4, broker CPU s/GB", atMostTimesKafka(0.5)),
    JAVA_1000_ZSTD(Load.JAVA_1000, "java-1000 zstd, MB/s", Target.ABOVE_KAFKA),
    JAVA_1000_ZSTD_CPU(Load.JAVA_1000, "java-1000 zstd, broker CPU s/GB", atMostTimesKafka(0.5)),
    LATENCY_1_P50(Load.LATENCY_1, "latency-1, p50 ms", Target.BELOW_KAFKA),
    LATENCY_1_P99(Load.LATENCY_1, "latency-1, p99 ms", Target.BELOW_KAFKA),
    LATENCY_1_P999(Load.LATENCY_1, "latency-1, p99.9 ms", Target.BELOW_KAFKA),
    LATENCY_3_P50(Load.LATENCY_3, "latency-3, p50 ms", Target.BELOW_KAFKA),
    LATENCY_3_P99(Load.LATENCY_3, "latency-3, p99 ms", Target.BELOW_KAFKA),
    LATENCY_3_P999(Load.LATENCY_3, "latency-3, p99.9 ms", Target.BELOW_KAFKA),
    GROUPS_P99(Load.GROUPS, "groups, p99 ms", Target.BELOW_KAFKA),
    GROUPS_CPU(Load.GROUPS, "groups, broker CPU s/GB", Target.BELOW_KAFKA),
    REPLAY_CALM_P99(Load.REPLAY, "replay, p99 ms without", Target.NONE),
    REPLAY_P99(Load.REPLAY, "replay, p99 ms with", Target.BELOW_KAFKA),
    REPLAY_SLOWDOWN(Load.REPLAY, "replay, p99 with/without", atMost(2)),
    REPLAY_RATE(Load.REPLAY, "replay, MB/s from disk", Target.NONE),
    TRANSACTIONS_RATE(Load.TRANSACTIONS, "transactions/s", Target.ABOVE_KAFKA),
    TRANSACTIONS_CPU(Load.TRANSACTIONS, "transactions, broker CPU us each", Target.NONE),
    COMMITS_RATE(Load.COMMITS, "offset commits/s", Target.ABOVE_KAFKA),
    HTTP_SINGLE(Load.HTTP, "http single, records/s", Target.NONE),
    HTTP_BATCHED(Load.HTTP, "http batched, records/s", Target.NONE),
    REPLICATED_RATE(Load.REPLICATED, "replicated, requests/s", atLeastTimesKafka(3)),
    REPLICATED_P99(Load.REPLICATED, "replicated, p99 ms", atMostTimesKafka(0.5)),
    FAILOVER_WAIT(Load.FAILOVER, "failover, longest send s", atMost(2)),
    PARTITIONS_CREATE(Load.PARTITIONS, "partitions, create+write s", atMostTimesKafka(0.2)),
    PARTITIONS_RESTART(Load.PARTITIONS, "partitions, kill -9 start s", atMostTimesKafka(0.2)),
    DENSE_CREATE(Load.DENSE, "dense, create+write s", Target.NONE),
    DENSE_RESTART(Load.DENSE, "dense, kill -9 start s", Target.NONE),
    DENSE_STOP(Load.DENSE, "dense, clean stop s", Target.NONE),
    DENSE_START(Load.DENSE, "dense, clean start s", Target.NONE),
    DENSE_MEMORY(Load.DENSE, "dense, peak resident MB", atMost(1000)),
    DENSE_IDLE(Load.DENSE, "dense, idle % of a core", atMost(2)),
    WIDE_CALM(Load.WIDE_FAILOVER, "wide, write to all s", Target.NONE),
    WIDE_FAILOVER(Load.WIDE_FAILOVER, "wide, kill and write s", atMost(3)),
    TENFOLD_PRODUCE(Load.TENFOLD, "tenfold, Produce cost x", atMost(1.5)),
    TENFOLD_FETCH(Load.TENFOLD, "tenfold, Fetch cost x", atMost(1.5)),
    TENFOLD_METADATA(Load.TENFOLD, "tenfold, Metadata cost x", atMost(1.5)),
    TENFOLD_HEARTBEAT(Load.TENFOLD, "tenfold, Heartbeat cost x", atMost(1.5)),
    TENFOLD_COMMIT(Load.TENFOLD, "tenfold, OffsetCommit cost x", atMost(1.5)),
    LAUNCH(Load.STARTUP, "launch to first reply, s", atMostTimesKafka(0.3)),
    IDLE_MEMORY(Load.STARTUP, "resident MB, idle", atMostTimesKafka(0.4)),
    SMALL_MEMORY(Load.SMALL, "resident MB, after small", atMostTimesKafka(0.3));

    final Load load;
    final String label;
    final Target target;

    Figure(Load load, String label, Target target) {
        this.load = load;
        this.label = label;
        this.target = target;
    }
}
