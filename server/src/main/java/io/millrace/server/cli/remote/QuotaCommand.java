package io.millrace.server.cli.remote;

import io.millrace.server.http.reply.JsonObject;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "quota", description = "Lists and changes quotas.")
public final class QuotaCommand {

    @Command(name = "list", description = "Lists the quotas.")
    void list(@Mixin RemoteBroker remote) {
        JsonReply reply = remote.get("/quotas");
        remote.show(
                reply,
                () -> Table.of(
                        reply.objects("quotas").stream()
                                .map(QuotaCommand::readable)
                                .toList(),
                        "user",
                        "client_id",
                        "ip",
                        "limits"));
    }

    @Command(name = "set", description = "Sets or removes quotas. An empty name, as in --user '', is the default.")
    void set(
            @Parameters(paramLabel = "key=value", arity = "0..*", description = "Such as producer_byte_rate=1048576.")
                    @Nullable
                    Map<String, String> set,
            @Option(names = "--unset", paramLabel = "key", description = "Removes a quota.") @Nullable
                    List<String> unset,
            @Option(names = "--user", paramLabel = "NAME") @Nullable String user,
            @Option(names = "--client-id", paramLabel = "NAME") @Nullable String clientId,
            @Option(names = "--ip", paramLabel = "ADDRESS") @Nullable String ip,
            @Mixin RemoteBroker remote) {
        Map<String, @Nullable String> limits = new LinkedHashMap<>(set == null ? Map.of() : set);
        if (unset != null) unset.forEach(name -> limits.put(name, null));
        remote.show(
                remote.post(
                        "/quotas",
                        JsonObject.of("user", user)
                                .with("client_id", clientId)
                                .with("ip", ip)
                                .with("limits", limits)),
                () -> "Changed " + limits.size() + " quota(s).");
    }

    private static JsonReply readable(JsonReply quota) {
        Map<Object, @Nullable Object> fields = new LinkedHashMap<>(quota.fields());
        fields.replaceAll((name, value) -> "".equals(value) ? "(default)" : value);
        Map<Object, String> limits = new LinkedHashMap<>();
        quota.object("limits")
                .fields()
                .forEach((name, limit) -> limits.put(
                        name,
                        new BigDecimal(limit.toString()).stripTrailingZeros().toPlainString()));
        fields.put("limits", limits);
        return new JsonReply(fields);
    }
}
