package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.acl.Acl;
import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourcePattern;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData.AclCreation;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData.DeleteAclsFilter;
import org.apache.kafka.common.message.DeleteAclsResponseData;

/**
 * Listing, creating and deleting ACLs.
 *
 * @param enabled whether the broker has an authorizer
 */
record AclRoutes(ClusterClient client, boolean enabled) {
    private static final String[] FIELDS = {
        "principal", "operation", "resource_type", "resource_name", "pattern", "permission", "host"
    };
    private static final int DEFAULT_LIMIT = 1000;
    private static final int MAX_CHARS = 2000;
    private static final byte LITERAL = 3;
    private static final byte PREFIXED = 4;
    private static final byte DENY = 2;
    private static final byte ALLOW = 3;

    CompletableFuture<Response> list(RouteRequest request) {
        Page<Acl> page = Page.Query.of(request.query("search", "after", "limit"), DEFAULT_LIMIT)
                .cut(
                        client.image().acls().stream()
                                .map(acl -> Map.entry(textOf(acl), acl))
                                .sorted(Map.Entry.comparingByKey())
                                .map(Map.Entry::getValue)
                                .toList(),
                        AclRoutes::textOf);
        return completedFuture(Response.ok(
                page.toJson("acls", page.items().stream().map(AclRoutes::toJson).toList())
                        .with("enabled", enabled)));
    }

    CompletableFuture<Response> create(RouteRequest request) {
        Acl acl = aclOf(request.body(FIELDS));
        var creation = new AclCreation()
                .setPrincipal(acl.principal())
                .setOperation(acl.operation().code())
                .setResourceType(acl.pattern().type().code())
                .setResourceName(acl.pattern().name())
                .setResourcePatternType(acl.pattern().prefixed() ? PREFIXED : LITERAL)
                .setPermissionType(acl.allows() ? ALLOW : DENY)
                .setHost(acl.host());
        return client.sendHere(
                        new CreateAclsRequestData().setCreations(List.of(creation)), CreateAclsResponseData.class)
                .thenApply(reply -> {
                    ClusterError.check(
                            reply.results().get(0).errorCode(),
                            reply.results().get(0).errorMessage());
                    return Response.ok(toJson(acl));
                });
    }

    /** One ACL, named as it was created. A field that is left out never stands for any value. */
    CompletableFuture<Response> delete(RouteRequest request) {
        Acl acl = aclOf(request.query(FIELDS));
        var filter = new DeleteAclsFilter()
                .setPrincipalFilter(acl.principal())
                .setOperation(acl.operation().code())
                .setResourceTypeFilter(acl.pattern().type().code())
                .setResourceNameFilter(acl.pattern().name())
                .setPatternTypeFilter(acl.pattern().prefixed() ? PREFIXED : LITERAL)
                .setPermissionType(acl.allows() ? ALLOW : DENY)
                .setHostFilter(acl.host());
        return client.sendHere(new DeleteAclsRequestData().setFilters(List.of(filter)), DeleteAclsResponseData.class)
                .thenApply(reply -> {
                    var result = reply.filterResults().get(0);
                    ClusterError.check(result.errorCode(), result.errorMessage());
                    if (result.matchingAcls().isEmpty())
                        throw new HttpError(404, "unknown_acl", "There is no such ACL. GET /acls lists them.");
                    result.matchingAcls().forEach(match -> ClusterError.check(match.errorCode(), match.errorMessage()));
                    return Response.ok(toJson(acl));
                });
    }

    /** The names of the operations in a set of them. */
    static List<String> namesOf(int operations) {
        return Stream.of(Operation.values())
                .filter(operation -> operation.isIn(operations))
                .map(AclRoutes::nameOf)
                .toList();
    }

    private static Acl aclOf(Fields fields) {
        ResourceType type = constantOf(fields.get("resource_type"), ResourceType.values());
        String name =
                type == ResourceType.CLUSTER && fields.find("resource_name").isEmpty()
                        ? ResourceType.CLUSTER_NAME
                        : fields.get("resource_name").name(MAX_CHARS);
        return new Acl(
                new ResourcePattern(
                        type,
                        name,
                        fields.oneOf("pattern", "literal", "prefixed").equals("prefixed")),
                fields.get("principal").name(MAX_CHARS),
                fields.find("host").map(value -> value.name(MAX_CHARS)).orElse("*"),
                constantOf(fields.get("operation"), Operation.values()),
                fields.oneOf("permission", "allow", "deny").equals("allow"));
    }

    /** Kafka's tools write DescribeConfigs, and its listings DESCRIBE_CONFIGS. Both are taken. */
    private static <E extends Enum<E>> E constantOf(Value value, E[] constants) {
        String given = value.text().replaceAll("[-_]", "");
        return Stream.of(constants)
                .filter(constant -> constant.name().replace("_", "").equalsIgnoreCase(given))
                .findFirst()
                .orElseThrow(() -> value.mustBe(
                        "one of " + Stream.of(constants).map(AclRoutes::nameOf).collect(joining(", "))));
    }

    private static String nameOf(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static Map<String, String> fieldsOf(Acl acl) {
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("principal", acl.principal());
        fields.put("resource_type", nameOf(acl.pattern().type()));
        fields.put("resource_name", acl.pattern().name());
        fields.put("pattern", acl.pattern().prefixed() ? "prefixed" : "literal");
        fields.put("operation", nameOf(acl.operation()));
        fields.put("permission", acl.allows() ? "allow" : "deny");
        fields.put("host", acl.host());
        return fields;
    }

    private static JsonObject toJson(Acl acl) {
        return JsonObject.from(fieldsOf(acl));
    }

    /** What a list is ordered by and searched in. */
    private static String textOf(Acl acl) {
        return String.join(" ", fieldsOf(acl).values());
    }
}
