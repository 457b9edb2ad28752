package io.millrace.server.link;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkReport;
import io.millrace.server.link.sync.CopyProgress;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A link's state, as an operator is shown it. A figure that is unknown is empty.
 *
 * @param lag the offsets that are yet to be copied
 * @param lastKnownLag the same, as it last was known
 * @param size the offsets that the source has
 * @param secondsLeft at the rate at which the lag has been falling
 * @param topics those that the link has made or is about to
 */
public record LinkStatus(
        Link link,
        State state,
        OptionalLong lag,
        OptionalLong lastKnownLag,
        OptionalLong size,
        OptionalLong secondsLeft,
        OptionalDouble lastContactSeconds,
        List<TopicStatus> topics,
        List<LinkFinding> findings) {
    private static final LinkFinding OVERDUE =
            LinkFinding.problem("The controller's report on this link is overdue. `millrace status` may say why.");

    public enum State {
        COPYING,
        CAUGHT_UP,
        PROBLEM,
        /** Nothing recent is known. */
        UNKNOWN,
        /** Promoted or failed over. */
        ENDED
    }

    public record TopicStatus(String name, int partitions, boolean isWritable, OptionalLong lag) {}

    public long topicsCopying() {
        return topics.size() - topicsWritable();
    }

    public long topicsWritable() {
        return topics.stream().filter(TopicStatus::isWritable).count();
    }

    /** From the controller's last report, without asking the source. */
    public static LinkStatus reported(Link link, MetadataImage image, long nowMs) {
        LinkReport report = image.links().report(link);
        OptionalLong lag = !isOverdue(report, nowMs) && report.isLagCurrent()
                ? OptionalLong.of(report.lag())
                : OptionalLong.empty();
        List<LinkFinding> findings = isOverdue(report, nowMs)
                ? List.of(OVERDUE)
                : Stream.concat(report.progressFindings().stream(), report.syncFindings().stream())
                        .toList();
        return of(link, image, lag, OptionalLong.empty(), report.lastContactMs(), nowMs, Map.of(), findings);
    }

    /** From offsets that have just been read. */
    static LinkStatus measured(Link link, MetadataImage image, CopyProgress progress, long nowMs) {
        LinkReport report = image.links().report(link);
        // Only the controller copies offsets and settings, so the records' being copied says nothing of those.
        List<LinkFinding> ofSync = isOverdue(report, nowMs) ? List.of(OVERDUE) : report.syncFindings();
        List<LinkFinding> findings =
                Stream.concat(progress.findings().stream(), ofSync.stream()).toList();
        return of(
                link,
                image,
                progress.lag(),
                CopyProgress.sizeOf(progress.rows()),
                progress.atMs(),
                nowMs,
                progress.byTopic(),
                findings);
    }

    static LinkStatus unreachable(Link link, MetadataImage image, LinkFinding problem, long nowMs) {
        long lastContactMs = image.links().report(link).lastContactMs();
        return of(
                link,
                image,
                OptionalLong.empty(),
                OptionalLong.empty(),
                lastContactMs,
                nowMs,
                Map.of(),
                List.of(problem));
    }

    private static LinkStatus of(
            Link link,
            MetadataImage image,
            OptionalLong measuredLag,
            OptionalLong size,
            long lastContactMs,
            long nowMs,
            Map<String, List<CopyProgress.Row>> rows,
            List<LinkFinding> own) {
        LinkReport report = image.links().report(link);
        OptionalLong lag = link.ended() ? OptionalLong.empty() : measuredLag;
        List<LinkFinding> findings = link.ended()
                ? List.of()
                : LinkFinding.shortened(Stream.of(own.stream(), stopsOf(link, image), ofBrokers(link, image))
                        .flatMap(each -> each));
        return new LinkStatus(
                link,
                stateOf(link, lag, findings),
                lag,
                lag.isPresent() || link.ended() || report.lag() == LinkReport.UNKNOWN
                        ? lag
                        : OptionalLong.of(report.lag()),
                size,
                secondsLeft(lag, report.catchUpPerSecond()),
                lastContactMs == 0
                        ? OptionalDouble.empty()
                        : OptionalDouble.of(Math.max(0, nowMs - lastContactMs) / 1000.0),
                topicsOf(link, image, rows),
                findings);
    }

    private static boolean isOverdue(LinkReport report, long nowMs) {
        return nowMs > report.validUntilMs() && !report.equals(LinkReport.NONE);
    }

    private static State stateOf(Link link, OptionalLong lag, List<LinkFinding> findings) {
        if (link.ended()) return State.ENDED;
        if (LinkFinding.hasProblem(findings)) return State.PROBLEM;
        if (lag.isEmpty()) return State.UNKNOWN;
        return lag.getAsLong() == 0 ? State.CAUGHT_UP : State.COPYING;
    }

    private static OptionalLong secondsLeft(OptionalLong lag, long perSecond) {
        if (lag.isEmpty() || lag.getAsLong() == 0) return lag;
        return perSecond == 0 ? OptionalLong.empty() : OptionalLong.of(1 + lag.getAsLong() / perSecond);
    }

    private static List<TopicStatus> topicsOf(
            Link link, MetadataImage image, Map<String, List<CopyProgress.Row>> rows) {
        Map<String, TopicStatus> topics = new TreeMap<>();
        image.links()
                .topicsOf(link)
                .forEach((topic, linked) -> topics.put(
                        topic.name(),
                        new TopicStatus(
                                topic.name(), topic.partitionCount(), !linked.isCopying(), OptionalLong.empty())));
        rows.forEach((name, ofTopic) -> {
            boolean hasStopped = image.topic(name)
                    .filter(topic -> !image.links().stops(topic).isEmpty())
                    .isPresent();
            OptionalLong lag = hasStopped ? OptionalLong.empty() : CopyProgress.lagOf(ofTopic);
            topics.put(name, new TopicStatus(name, ofTopic.size(), /* isWritable= */ false, lag));
        });
        return List.copyOf(topics.values());
    }

    private static Stream<LinkFinding> stopsOf(Link link, MetadataImage image) {
        return image.links().copiedBy(link).stream().flatMap(topic -> CopyProgress.stopsOf(topic, image).stream());
    }

    /** A broker that is down leads nothing, so only its notes still hold. */
    static Stream<LinkFinding> ofBrokers(Link link, MetadataImage image) {
        return image.brokers().admitted().stream()
                .flatMap(broker -> image.links().findings(link, broker.nodeId()).stream()
                        .filter(finding ->
                                !finding.isProblem() || image.brokers().isLive(broker.nodeId())));
    }
}
