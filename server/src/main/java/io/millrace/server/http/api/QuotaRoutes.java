package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntityData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntryData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.OpData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;

/** Listing and changing quotas. An empty name stands for the default of all users, client ids or addresses. */
record QuotaRoutes(ClusterClient client) {

    CompletableFuture<Response> list(RouteRequest request) {
        request.query();
        request.caller().require(Operation.DESCRIBE_CONFIGS, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME);
        return completedFuture(Response.ok(JsonObject.of(
                "quotas",
                client.image().quotas().entrySet().stream()
                        .map(quota -> JsonObject.of("user", quota.getKey().user())
                                .with("client_id", quota.getKey().clientId())
                                .with("ip", quota.getKey().ip())
                                .with("limits", quota.getValue())))));
    }

    CompletableFuture<Response> change(RouteRequest request) {
        request.caller().require(Operation.ALTER_CONFIGS, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME);
        Fields body = request.body("user", "client_id", "ip", "limits");
        var entry = new EntryData();
        for (String part : List.of("user", "client_id", "ip")) {
            body.find(part)
                    .map(Value::scalar)
                    .ifPresent(name -> entry.entity()
                            .add(new EntityData()
                                    .setEntityType(part.replace('_', '-'))
                                    .setEntityName(name.isEmpty() ? null : name)));
        }
        if (entry.entity().isEmpty())
            throw new HttpError(400, "missing_field", "user", "Say whose quota it is, with user, client_id or ip.");
        body.get("limits")
                .entries()
                .forEach((name, limit) -> entry.ops()
                        .add(
                                limit.isNull()
                                        ? new OpData().setKey(name).setRemove(true)
                                        : new OpData().setKey(name).setValue(numberOf(limit))));
        if (entry.ops().isEmpty())
            throw HttpError.invalid("limits", "is empty. Give a number for each quota, or null to remove one.");
        return client.sendHere(
                        new AlterClientQuotasRequestData().setEntries(List.of(entry)),
                        AlterClientQuotasResponseData.class)
                .thenApply(reply -> {
                    ClusterError.check(
                            reply.entries().get(0).errorCode(),
                            reply.entries().get(0).errorMessage());
                    return Response.ok(JsonObject.of("changed", true));
                });
    }

    private static double numberOf(Value limit) {
        try {
            return Double.parseDouble(limit.scalar());
        } catch (NumberFormatException notANumber) {
            throw limit.mustBe("a number, or null to remove it");
        }
    }
}
