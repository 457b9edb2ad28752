package io.millrace.server.metrics;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.server.link.LinkStatus;

/** Each link that has not ended, from the controller's last report. A figure that is unknown has no series. */
final class LinkMetrics {
    private LinkMetrics() {}

    static void report(MetricValues out, MetadataImage image, long nowMs) {
        for (Link link : image.links().all()) {
            if (!link.ended()) report(out, LinkStatus.reported(link, image, nowMs));
        }
    }

    private static void report(MetricValues out, LinkStatus status) {
        String[] label = {"link", status.link().name()};

        long problems =
                status.findings().stream().filter(LinkFinding::isProblem).count();
        out.gauge("link.topics.copying", "Topics that are read-only copies", status.topicsCopying(), label);
        if (status.state() != LinkStatus.State.UNKNOWN)
            out.gauge("link.problems", "Reasons why the copy is incomplete", problems, label);
        status.lag().ifPresent(lag -> out.gauge("link.lag.offsets", "Offsets yet to be copied", lag, label));
        status.lastKnownLag()
                .ifPresent(lag -> out.gauge("link.last.known.lag.offsets", "The lag as it last was known", lag, label));
        status.lastContactSeconds()
                .ifPresent(age -> out.gauge("link.last.contact.seconds", "Since the source last answered", age, label));
    }
}
