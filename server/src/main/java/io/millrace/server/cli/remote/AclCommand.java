package io.millrace.server.cli.remote;

import static java.util.stream.Collectors.joining;

import io.millrace.server.http.reply.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "acl", description = "Lists, adds and removes ACLs.")
public final class AclCommand {

    /** Names one ACL. */
    static final class AclOptions {
        @Parameters(index = "0", paramLabel = "PRINCIPAL", description = "Such as User:ada.")
        private String principal = "";

        @Parameters(index = "1", paramLabel = "OPERATION", description = "Such as read, write, describe or all.")
        private String operation = "";

        @Parameters(index = "2", paramLabel = "TYPE", description = "topic, group, cluster or transactional-id.")
        private String type = "";

        @Parameters(
                index = "3",
                arity = "0..1",
                paramLabel = "NAME",
                description = "* for all. The cluster needs none.")
        private @Nullable String name;

        @Option(names = "--prefixed", description = "For every name that starts with NAME.")
        private boolean prefixed;

        @Option(names = "--deny", description = "It denies the operation.")
        private boolean denies;

        @Option(names = "--host", paramLabel = "ADDRESS", description = "Only from this address or subnet.")
        private String host = "*";

        Map<String, String> fields() {
            Map<String, String> fields = new TreeMap<>(Map.of(
                    "principal", principal,
                    "operation", operation,
                    "resource_type", type,
                    "pattern", prefixed ? "prefixed" : "literal",
                    "permission", denies ? "deny" : "allow",
                    "host", host));
            if (name != null) fields.put("resource_name", name);
            return fields;
        }
    }

    @Command(name = "list", description = "Lists the ACLs.")
    void list(
            @Parameters(
                            paramLabel = "TEXT",
                            arity = "0..1",
                            defaultValue = "",
                            description = "Only those that contain this.")
                    String text,
            @Mixin RemoteBroker remote) {
        JsonReply reply = remote.getAll("/acls?limit=10000&search=" + RemoteBroker.escape(text) + "&", "acls", "after");
        remote.show(reply, () -> tableOf(reply.objects("acls")));
        if (!reply.isTrue("enabled"))
            System.err.println("millrace: ACLs have no effect until authorizer.class.name is set.");
    }

    @Command(name = "add", description = "Adds an ACL.")
    void add(@Mixin AclOptions acl, @Mixin RemoteBroker remote) {
        JsonReply added = remote.post("/acls", JsonObject.from(acl.fields()));
        remote.show(added, () -> tableOf(List.of(added)) + "\nAdded.");
    }

    @Command(name = "remove", description = "Removes one ACL, given as it was added.")
    void remove(@Mixin AclOptions acl, @Mixin Confirmation confirmation, @Mixin RemoteBroker remote) {
        confirmation.require("Remove the ACL " + acl.fields() + "?");
        JsonReply removed = remote.delete(acl.fields().entrySet().stream()
                .map(field -> field.getKey() + "=" + RemoteBroker.escape(field.getValue()))
                .collect(joining("&", "/acls?", "")));
        remote.show(removed, () -> tableOf(List.of(removed)) + "\nRemoved.");
    }

    private static String tableOf(List<JsonReply> acls) {
        return Table.of(
                acls, "principal", "permission", "operation", "resource_type", "resource_name", "pattern", "host");
    }
}
