package io.millrace.server.api.group;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.model.GroupCaller;
import io.millrace.server.common.Futures;
import io.millrace.server.security.access.Access;
import io.millrace.wire.api.RequestContext;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Helpers shared by the group APIs. */
public final class GroupCalls {
    private GroupCalls() {}

    /** A member needs Read on its group, and Describe on each topic that it names. */
    public static Errors checkSubscription(String groupId, @Nullable List<String> topics, Access access) {
        Errors error = access.check(Operation.READ, ResourceType.GROUP, groupId);
        if (error != Errors.NONE || topics == null) return error;
        return topics.stream()
                .map(name -> access.check(Operation.DESCRIBE, ResourceType.TOPIC, name))
                .filter(refusal -> refusal != Errors.NONE)
                .findFirst()
                .orElse(Errors.NONE);
    }

    public static GroupCaller caller(RequestContext context, Access access) {
        return new GroupCaller(
                context.clientId(),
                "/" + context.client().remoteAddress().getAddress().getHostAddress(),
                context.version(),
                access.describable());
    }

    /** Asks about each item once, so that a small request cannot ask for the same large answer many times. */
    public static <T, R> CompletableFuture<List<R>> forEach(
            Collection<T> items, Function<T, CompletableFuture<R>> ask) {
        return Futures.forEach(items.stream().distinct().toList(), ask);
    }
}
