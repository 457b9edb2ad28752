package io.millrace.server.cli.remote;

import io.millrace.server.http.reply.JsonObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows or changes settings, for the commands of topics and of brokers. */
final class ConfigOptions {
    @Option(
            names = {"-c", "--set"},
            paramLabel = "key=value",
            description = "Sets a setting.")
    private Map<String, String> set = new LinkedHashMap<>();

    @Option(names = "--unset", paramLabel = "key", description = "Removes a setting's override.")
    private List<String> unset = new ArrayList<>();

    @Option(names = "--all", description = "Also shows the settings that have their default.")
    private boolean all;

    @Option(names = "--dry-run", description = "Only checks the change, and says what it would delete.")
    private boolean dryRun;

    @Mixin
    private Confirmation confirmation = new Confirmation();

    void run(RemoteBroker remote, String path) {
        if (set.isEmpty() && unset.isEmpty()) show(remote, path);
        else change(remote, path);
    }

    private void show(RemoteBroker remote, String path) {
        JsonReply reply = remote.get(path);
        List<JsonReply> settings = reply.objects("settings").stream()
                .filter(setting -> all || !setting.text("source").equals("default"))
                .toList();
        remote.show(
                reply,
                () -> settings.isEmpty() ? "Nothing is overridden." : Table.of(settings, "name", "value", "source"));
    }

    private void change(RemoteBroker remote, String path) {
        Map<String, @Nullable String> changes = new LinkedHashMap<>(set);
        for (String name : unset) {
            if (changes.put(name, null) != null) throw new CommandFailure(name + " is both set and unset. Keep one.");
        }
        JsonReply preview = remote.post(path, JsonObject.of("config", changes).with("dry_run", true));
        String losses = String.join(" ", preview.texts("losses"));
        if (!dryRun && !losses.isEmpty()) confirmation.require(losses + " Go on?");
        remote.show(
                dryRun ? preview : remote.post(path, JsonObject.of("config", changes)),
                () -> ((dryRun ? "Nothing was changed. " : "Changed " + changes.size() + " setting(s). ") + losses)
                        .strip());
    }
}
