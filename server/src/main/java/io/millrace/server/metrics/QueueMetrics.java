package io.millrace.server.metrics;

import io.millrace.server.client.admin.QueueDescription;
import io.millrace.server.common.QueueFigures;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The jobs of the share groups that this broker coordinates. A figure that is unknown has no series. */
final class QueueMetrics {
    private QueueMetrics() {}

    static void report(MetricValues out, Optional<List<QueueDescription>> found) {
        out.gauge("queue.figures.available", "0 if this scrape had to leave queues out", found.isPresent() ? 1 : 0);
        found.ifPresent(queues -> queues.forEach(queue -> report(out, queue)));
    }

    private static void report(MetricValues out, QueueDescription queue) {
        String[] label = {"group", LagMetrics.shortened(queue.id())};
        BiConsumer<Series, @Nullable Number> gauge = (series, value) -> {
            if (value != null) out.gauge(series.name(), series.help(), value, label);
        };
        gauge.accept(
                new Series("queue.waiting.jobs", "Jobs that have not been delivered"),
                queue.total(QueueFigures::waiting));
        gauge.accept(new Series("queue.in.flight.jobs", "Jobs that workers hold"), queue.total(QueueFigures::inFlight));
        gauge.accept(
                new Series("queue.retrying.jobs", "Jobs that are to be delivered again"),
                queue.total(QueueFigures::retrying));
        gauge.accept(
                new Series("queue.archiving.jobs", "Jobs whose dead letters are still to be written"),
                queue.total(QueueFigures::archiving));
        gauge.accept(new Series("queue.dead.jobs", "Jobs that have been given up"), queue.total(QueueFigures::dead));
        gauge.accept(
                new Series("queue.expired.jobs", "Jobs that left the log before they were settled"),
                queue.total(QueueFigures::expired));
        gauge.accept(new Series("queue.oldest.seconds", "The age of the oldest unsettled job"), queue.oldestSeconds());
        gauge.accept(
                new Series("queue.partitions.at.limit", "Partitions with too many unsettled jobs to read more"),
                queue.partitionsAtLimit());
    }

    private record Series(String name, String help) {}
}
