package io.millrace.server.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.image.LinksImage;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.api.BatchedUpdates;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.common.Futures;
import io.millrace.server.link.sync.LinkSync;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Makes linked topics writable. For each topic that is one write to the store, after which its leaders end their imports by
 * themselves. So a cut-over that is interrupted leaves every topic either copying or writable, and is simply run again.
 */
public record CutOver(Link link, MetadataManager metadata, ClusterClient local) {
    /**
     * The outcome of one attempt.
     *
     * @param topics those that this attempt has made writable
     * @param isDone whether no topic that it was about is left; if not, the findings say why
     * @param isSourceWritten whether the source has records for {@code topics} that came too late. No later attempt says so
     */
    public record Result(List<String> topics, boolean isDone, boolean isSourceWritten, List<LinkFinding> findings) {
        Result(List<String> topics, boolean isDone, List<LinkFinding> findings) {
            this(topics, isDone, /* isSourceWritten= */ false, findings);
        }

        Result with(Collection<LinkFinding> more) {
            return new Result(
                    topics,
                    isDone,
                    isSourceWritten,
                    Stream.concat(findings.stream(), more.stream()).toList());
        }

        Result withLateWrites(List<LinkFinding> late) {
            return new Result(topics, isDone, LinkFinding.hasProblem(late), findings).with(late);
        }

        private Result heldUpBy(List<LinkFinding> problems) {
            return new Result(topics, /* isDone= */ false, isSourceWritten, findings).with(problems);
        }
    }

    CompletableFuture<Result> makeWritable(List<Topic> topics) {
        long nowMs = local.loop().nowEpochMs();
        CompletableFuture<List<Optional<LinkFinding>>> refusals = BatchedUpdates.apply(
                metadata,
                topics,
                (topic, image, update) -> cutOver(topic, nowMs, image, update),
                (topic, refusal) -> Optional.of(LinkFinding.problem(
                        topic.name(), topic.name() + " may not be writable yet. " + refusal.getMessage())));
        return Futures.on(local.loop(), refusals).thenApply(refused -> {
            List<LinkFinding> findings =
                    refused.stream().flatMap(Optional::stream).toList();
            LinksImage links = metadata.image().links();
            List<String> writable = topics.stream()
                    .filter(topic -> links.copying(topic).isEmpty())
                    .map(Topic::name)
                    .toList();
            return new Result(writable, findings.isEmpty(), findings);
        });
    }

    /** Ends the link and erases its source's settings, if no topic is left to it. */
    CompletableFuture<Result> endAfter(Result result) {
        if (!result.isDone) return completedFuture(result);
        return Futures.on(local.loop(), metadata.update(image -> {
                    Link current = image.links().active(link).orElse(null);
                    List<LinkFinding> left = image.links().copiedBy(link).stream()
                            .map(topic -> LinkFinding.problem(
                                    topic.name(), "The topic " + topic.name() + " has only just been linked."))
                            .toList();
                    if (!left.isEmpty()) return UpdateResult.none(result.heldUpBy(left));
                    if (current == null) return UpdateResult.none(result);
                    return new MetadataUpdate(image)
                            .relyingOnTopics()
                            .putLink(current.asEnded())
                            .yielding(result);
                }))
                .exceptionally(failure -> result.heldUpBy(List.of(LinkSync.problemOf(failure))));
    }

    private Optional<LinkFinding> cutOver(Topic topic, long nowMs, MetadataImage image, MetadataUpdate update) {
        image.links()
                .copying(topic)
                .ifPresent(linked ->
                        update.putLinkedTopic(topic, linked.cutOverAt(nowMs)).putLinkCutOver(link, topic.name()));
        return Optional.empty();
    }
}
