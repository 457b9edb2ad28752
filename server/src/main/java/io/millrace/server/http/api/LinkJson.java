package io.millrace.server.http.api;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.link.CutOver;
import io.millrace.server.link.LinkCreation;
import io.millrace.server.link.LinkStatus;
import io.millrace.server.link.source.SourceTopic;
import io.millrace.server.link.verify.Verifications;
import io.millrace.server.security.access.Access;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Writes links for one caller, who is not told of topics and groups that they may not describe. */
record LinkJson(Access access) {
    static JsonObject identity(Link link) {
        return JsonObject.of("name", link.name())
                .with("from", String.join(",", link.bootstrapServers()))
                .with("source_cluster_id", link.clusterId());
    }

    JsonObject summary(LinkStatus status) {
        JsonObject summary = identity(status.link())
                .with("state", status.state().name().toLowerCase(Locale.ROOT))
                .with("topics_copying", status.topicsCopying())
                .with("topics_writable", status.topicsWritable())
                .with("lag", orNull(status.lag()))
                .with("last_known_lag", orNull(status.lastKnownLag()))
                .with("seconds_left", orNull(status.secondsLeft()))
                .with(
                        "last_contact_seconds",
                        status.lastContactSeconds().isPresent()
                                ? status.lastContactSeconds().getAsDouble()
                                : null);
        return withFindings(summary, status.findings());
    }

    JsonObject details(LinkStatus status) {
        return summary(status)
                .with("source_offsets", orNull(status.size()))
                .with(
                        "topics",
                        status.topics().stream()
                                .filter(topic -> access.mayDescribeTopic(topic.name()))
                                .map(topic -> JsonObject.of("name", topic.name())
                                        .with("partitions", topic.partitions())
                                        .with("state", topic.isWritable() ? "writable" : "copying")
                                        .with("lag", orNull(topic.lag())))
                                .toList());
    }

    JsonObject creation(String name, LinkCreation found, boolean isDryRun) {
        JsonObject creation = JsonObject.of("name", name)
                .with("created", !isDryRun)
                .with("source_cluster_id", found.clusterId())
                .with("topic_count", found.topics().size())
                .with(
                        "partitions",
                        found.topics().stream()
                                .mapToLong(topic -> topic.partitions().size())
                                .sum())
                .with("source_offsets", orNull(found.offsets()))
                .with("groups", found.groups())
                .with("acls", found.acls())
                .with("quotas", found.quotas())
                .with(
                        "topics",
                        visible(found.topics().stream().map(SourceTopic::name).toList()));
        return withFindings(creation, found.findings());
    }

    JsonObject verification(Verifications.Report report) {
        JsonObject verification = JsonObject.of("id", report.id())
                .with("done", report.isDone())
                .with("same", report.isDone() ? !LinkFinding.hasProblem(report.findings()) : null)
                .with("partitions", report.partitions())
                .with("partitions_compared", report.partitionsCompared())
                .with("groups_compared", report.groupsCompared());
        return withFindings(verification, report.findings());
    }

    JsonObject cutOver(CutOver.Result result) {
        return withFindings(
                JsonObject.of("done", result.isDone()).with("topics", visible(result.topics())), result.findings());
    }

    List<String> messages(List<LinkFinding> findings, boolean problems) {
        return LinkFinding.shortened(findings.stream()
                        .filter(finding -> finding.isProblem() == problems)
                        .map(this::visible))
                .stream()
                .map(LinkFinding::message)
                .toList();
    }

    private JsonObject withFindings(JsonObject object, List<LinkFinding> findings) {
        return object.with("problems", messages(findings, /* problems= */ true))
                .with("notes", messages(findings, /* problems= */ false));
    }

    private LinkFinding visible(LinkFinding finding) {
        boolean isHidden = (!finding.topic().isEmpty() && !access.mayDescribeTopic(finding.topic()))
                || (!finding.group().isEmpty()
                        && !access.allows(Operation.DESCRIBE, ResourceType.GROUP, finding.group()));
        return isHidden
                ? new LinkFinding(
                        finding.isProblem(), "", "", "This concerns a topic or group that you may not describe.")
                : finding;
    }

    private List<String> visible(List<String> topics) {
        return topics.stream().filter(access::mayDescribeTopic).toList();
    }

    private static @Nullable Long orNull(OptionalLong figure) {
        return figure.isPresent() ? figure.getAsLong() : null;
    }
}
