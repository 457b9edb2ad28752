package io.millrace.compat.bench;

import static io.millrace.compat.bench.Comparison.DEFAULTS;
import static io.millrace.compat.bench.Comparison.SYNCED;
import static io.millrace.compat.bench.Comparison.UNSYNCED;
import static io.millrace.compat.bench.Target.atLeast;
import static io.millrace.compat.bench.Target.atLeastTimesKafka;
import static io.millrace.compat.bench.Target.atMost;
import static io.millrace.compat.bench.Target.atMostTimesKafka;

import java.util.Map;

/** The rows of the report. */
@SuppressWarnings("ImmutableEnumChecker") // Map.of, and Target is a record of an enum and a number
enum Figure {
    PERF_PRODUCER_RATE(Load.PERF_TOOLS, "perf-tools, produced records/s", Map.of(DEFAULTS, Target.ABOVE_KAFKA)),
    PERF_PRODUCER_P99(Load.PERF_TOOLS, "perf-tools, producer's p99 ms", Map.of()),
    PERF_CONSUMER_RATE(Load.PERF_TOOLS, "perf-tools, consumed records/s", Map.of(DEFAULTS, Target.ABOVE_KAFKA)),
    COLD_RATE(Load.COLD_START, "cold-start, requests/s", Map.of(UNSYNCED, atLeastTimesKafka(4.5))),
    COLD_CPU(Load.COLD_START, "cold-start, broker CPU us/request", Map.of(UNSYNCED, atMostTimesKafka(0.17))),
    SMALL_RATE(
            Load.SMALL, "small, requests/s", Map.of(DEFAULTS, atLeastTimesKafka(2), UNSYNCED, atLeastTimesKafka(4.5))),
    SMALL_CPU(Load.SMALL, "small, broker CPU us/request", Map.of(UNSYNCED, atMostTimesKafka(0.17))),
    SINGLE_P50(Load.SINGLE, "single, p50 us", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    SINGLE_P99(Load.SINGLE, "single, p99 us", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    CONTENDED_RATE(Load.CONTENDED, "contended, requests/s", Map.of(UNSYNCED, Target.ABOVE_KAFKA)),
    BULK_PRODUCE(Load.BULK, "bulk produce, MB/s", Map.of(UNSYNCED, atLeastTimesKafka(3))),
    BULK_FETCH(Load.BULK, "bulk fetch, MB/s", Map.of(DEFAULTS, atLeastTimesKafka(1.5))),
    CATCH_UP_RATE(Load.CATCH_UP, "catch-up, MB/s", Map.of(DEFAULTS, atLeastTimesKafka(1.5))),
    TLS_PRODUCE(Load.TLS, "tls produce, MB/s", Map.of(UNSYNCED, atLeastTimesKafka(1.5))),
    TLS_FETCH(Load.TLS, "tls fetch, MB/s", Map.of(DEFAULTS, atLeastTimesKafka(1.5))),
    FSYNC_RATE(Load.FSYNC, "fsync, requests/s", Map.of(SYNCED, atLeastTimesKafka(8))),
    JAVA_32_PLAIN(
            Load.JAVA_32, "java-32 plain, MB/s", Map.of(DEFAULTS, Target.ABOVE_KAFKA, UNSYNCED, Target.ABOVE_KAFKA)),
    JAVA_32_PLAIN_CPU(Load.JAVA_32, "java-32 plain, broker CPU s/GB", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    JAVA_32_LZ4(Load.JAVA_32, "java-32 lz4, MB/s", Map.of(UNSYNCED, Target.ABOVE_KAFKA)),
    JAVA_32_LZ4_CPU(Load.JAVA_32, "java-32 lz4, broker CPU s/GB", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    JAVA_32_ZSTD(Load.JAVA_32, "java-32 zstd, MB/s", Map.of(UNSYNCED, Target.ABOVE_KAFKA)),
    JAVA_32_ZSTD_CPU(Load.JAVA_32, "java-32 zstd, broker CPU s/GB", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    JAVA_1000_PLAIN(Load.JAVA_1000, "java-1000 plain, MB/s", Map.of(UNSYNCED, atLeastTimesKafka(1.1))),
    JAVA_1000_PLAIN_CPU(Load.JAVA_1000, "java-1000 plain, broker CPU s/GB", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    JAVA_1000_LZ4(Load.JAVA_1000, "java-1000 lz4, MB/s", Map.of(UNSYNCED, Target.ABOVE_KAFKA)),
    JAVA_1000_LZ4_CPU(Load.JAVA_1000, "java-1000 lz4, broker CPU s/GB", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    JAVA_1000_ZSTD(Load.JAVA_1000, "java-1000 zstd, MB/s", Map.of(UNSYNCED, Target.ABOVE_KAFKA)),
    JAVA_1000_ZSTD_CPU(Load.JAVA_1000, "java-1000 zstd, broker CPU s/GB", Map.of(UNSYNCED, atMostTimesKafka(0.5))),
    LATENCY_1_P50(Load.LATENCY_1, "latency-1, p50 ms", Map.of(UNSYNCED, Target.BELOW_KAFKA)),
    LATENCY_1_P99(Load.LATENCY_1, "latency-1, p99 ms", Map.of(UNSYNCED, Target.BELOW_KAFKA)),
    LATENCY_1_P999(Load.LATENCY_1, "latency-1, p99.9 ms", Map.of(UNSYNCED, Target.BELOW_KAFKA)),
    LATENCY_3_P50(Load.LATENCY_3, "latency-3, p50 ms", Map.of(DEFAULTS, Target.BELOW_KAFKA)),
    LATENCY_3_P99(Load.LATENCY_3, "latency-3, p99 ms", Map.of(DEFAULTS, Target.BELOW_KAFKA)),
    LATENCY_3_P999(Load.LATENCY_3, "latency-3, p99.9 ms", Map.of(DEFAULTS, Target.BELOW_KAFKA)),
    GROUPS_P99(Load.GROUPS, "groups, p99 ms", Map.of(DEFAULTS, Target.BELOW_KAFKA)),
    GROUPS_CPU(Load.GROUPS, "groups, broker CPU s/GB", Map.of(DEFAULTS, Target.BELOW_KAFKA)),
    REPLAY_CALM_P99(Load.REPLAY, "replay, p99 ms without", Map.of()),
    REPLAY_P99(Load.REPLAY, "replay, p99 ms with", Map.of(DEFAULTS, Target.BELOW_KAFKA)),
    REPLAY_SLOWDOWN(Load.REPLAY, "replay, p99 with/without", Map.of(DEFAULTS, atMost(2))),
    REPLAY_RATE(Load.REPLAY, "replay, MB/s from disk", Map.of(DEFAULTS, Target.ABOVE_KAFKA)),
    TRANSACTIONS_RATE(Load.TRANSACTIONS, "transactions/s", Map.of(DEFAULTS, atLeastTimesKafka(2))),
    TRANSACTIONS_CPU(Load.TRANSACTIONS, "transactions, broker CPU us each", Map.of()),
    COMMITS_RATE(Load.COMMITS, "offset commits/s", Map.of(DEFAULTS, Target.ABOVE_KAFKA)),
    QUEUE_RATE(Load.QUEUE, "queue, jobs/s", Map.of(DEFAULTS, atLeastTimesKafka(1.5))),
    QUEUE_CPU(Load.QUEUE, "queue, broker CPU us/job", Map.of()),
    QUEUE_TENFOLD(Load.QUEUE, "queue, tenfold backlog cost x", Map.of(DEFAULTS, atMost(1))),
    HTTP_SINGLE(Load.HTTP, "http single, records/s", Map.of()),
    HTTP_BATCHED(Load.HTTP, "http batched, records/s", Map.of()),
    REPLICATED_RATE(
            Load.REPLICATED,
            "replicated, requests/s",
            Map.of(DEFAULTS, atLeastTimesKafka(1.5), UNSYNCED, atLeastTimesKafka(4))),
    REPLICATED_P99(Load.REPLICATED, "replicated, p99 ms", Map.of(UNSYNCED, atMostTimesKafka(0.3))),
    FAILOVER_WAIT(Load.FAILOVER, "failover, longest send s", Map.of(DEFAULTS, atMost(2))),
    PARTITIONS_CREATE(Load.PARTITIONS, "partitions, create+write s", Map.of(DEFAULTS, atMostTimesKafka(0.2))),
    PARTITIONS_RESTART(Load.PARTITIONS, "partitions, kill -9 start s", Map.of(DEFAULTS, atMostTimesKafka(0.2))),
    LINK_RATE(Load.LINK, "link, MB/s", Map.of()),
    LINK_MIRROR_MAKER_RATE(Load.LINK, "link, MirrorMaker 2 MB/s", Map.of()),
    LINK_SPEEDUP(Load.LINK, "link, x MirrorMaker 2", Map.of(DEFAULTS, atLeast(3))),
    LINK_SMALL_MEMORY(Load.LINK, "link, peak MB, small copy", Map.of()),
    LINK_LARGE_MEMORY(Load.LINK, "link, peak MB, large copies", Map.of()),
    LINK_MEMORY_GROWTH(Load.LINK, "link, peak large/small", Map.of(DEFAULTS, atMost(1.25))),
    TIER_REPLAY_RATE(Load.TIER, "tier, replay MB/s", Map.of(DEFAULTS, atLeastTimesKafka(1.5))),
    TIER_UPLOAD_RATE(Load.TIER, "tier, upload MB/s", Map.of()),
    TIER_CALM_P99(Load.TIER, "tier, p99 ms without uploads", Map.of()),
    TIER_UPLOAD_P99(Load.TIER, "tier, p99 ms with", Map.of()),
    TIER_SLOWDOWN(Load.TIER, "tier, p99 with/without", Map.of(DEFAULTS, atMost(2))),
    TIER_S3_RATE(Load.TIER_S3, "tier-s3, replay MB/s", Map.of()),
    TIER_S3_FAR_RATE(Load.TIER_S3, "tier-s3, at 50 ms MB/s", Map.of()),
    TIER_S3_KEPT(Load.TIER_S3, "tier-s3, share kept at 50 ms", Map.of(DEFAULTS, atLeast(0.8))),
    TIER_S3_UPLOAD_CPU(Load.TIER_S3, "tier-s3, upload CPU s/GB", Map.of()),
    TIER_S3_REPLAY_CPU(Load.TIER_S3, "tier-s3, replay CPU s/GB", Map.of()),
    DENSE_CREATE(Load.DENSE, "dense, create+write s", Map.of()),
    DENSE_RESTART(Load.DENSE, "dense, kill -9 start s", Map.of()),
    DENSE_STOP(Load.DENSE, "dense, clean stop s", Map.of()),
    DENSE_START(Load.DENSE, "dense, clean start s", Map.of()),
    DENSE_MEMORY(Load.DENSE, "dense, peak resident MB", Map.of(DEFAULTS, atMost(1000))),
    DENSE_IDLE(Load.DENSE, "dense, idle % of a core", Map.of(DEFAULTS, atMost(2))),
    WIDE_CALM(Load.WIDE_FAILOVER, "wide, write to all s", Map.of()),
    WIDE_FAILOVER(Load.WIDE_FAILOVER, "wide, kill and write s", Map.of(DEFAULTS, atMost(2))),
    TENFOLD_PRODUCE(Load.TENFOLD, "tenfold, Produce cost x", Map.of(DEFAULTS, atMost(1.5))),
    TENFOLD_FETCH(Load.TENFOLD, "tenfold, Fetch cost x", Map.of(DEFAULTS, atMost(1.5))),
    TENFOLD_METADATA(Load.TENFOLD, "tenfold, Metadata cost x", Map.of(DEFAULTS, atMost(1.5))),
    TENFOLD_HEARTBEAT(Load.TENFOLD, "tenfold, Heartbeat cost x", Map.of(DEFAULTS, atMost(1.5))),
    TENFOLD_COMMIT(Load.TENFOLD, "tenfold, OffsetCommit cost x", Map.of(DEFAULTS, atMost(1.5))),
    LINK_WIDE_CREATE(Load.LINK_WIDE, "link-wide, create+catch up s", Map.of()),
    LINK_WIDE_VERIFY(Load.LINK_WIDE, "link-wide, verify s", Map.of()),
    LINK_WIDE_IDLE(Load.LINK_WIDE, "link-wide, idle % of a core", Map.of()),
    LINK_WIDE_PROMOTE(Load.LINK_WIDE, "link-wide, promote s", Map.of()),
    LAUNCH(Load.STARTUP, "launch to first reply, s", Map.of(DEFAULTS, atMostTimesKafka(0.3))),
    EMBEDDED_FIRST(Load.EMBEDDED, "embedded (unsynced), first s", Map.of(DEFAULTS, atMost(1))),
    EMBEDDED_FURTHER(Load.EMBEDDED, "embedded (unsynced), further s", Map.of(DEFAULTS, atMost(0.2))),
    IDLE_MEMORY(Load.STARTUP, "resident MB, idle", Map.of(DEFAULTS, atMostTimesKafka(0.4))),
    SMALL_MEMORY(Load.SMALL, "resident MB, after small", Map.of(DEFAULTS, atMostTimesKafka(0.3)));

    final Load load;
    final String label;
    private final Map<Comparison, Target> targets;

    Figure(Load load, String label, Map<Comparison, Target> targets) {
        this.load = load;
        this.label = label;
        this.targets = targets;
    }

    Target target(Comparison comparison) {
        return targets.getOrDefault(comparison, Target.NONE);
    }

    /** Above 1 if Millrace is ahead. NaN without a target, which is what says whether more or less is better. */
    double timesBetter(double millrace, double kafka) {
        return targets.values().stream().findAny().orElse(Target.NONE).timesBetter(millrace, kafka);
    }
}
