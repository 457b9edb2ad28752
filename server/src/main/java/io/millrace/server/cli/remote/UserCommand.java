package io.millrace.server.cli.remote;

import static java.util.Objects.requireNonNullElse;

import io.millrace.server.http.reply.JsonObject;
import java.io.Console;
import java.io.IOException;
import java.util.Arrays;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "user", description = "Lists, sets and deletes SCRAM users.")
public final class UserCommand {

    @Command(name = "list", description = "Lists the SCRAM users.")
    void list(@Mixin RemoteBroker remote) {
        JsonReply reply = remote.getAll("/users?", "users", "after");
        remote.show(reply, () -> Table.of(reply.objects("users"), "name", "mechanisms"));
    }

    @Command(
            name = "set",
            description =
                    "Creates a user, or changes the password. It asks for it, or reads it from the input's first line.")
    void set(@Parameters(paramLabel = "USER") String name, @Mixin RemoteBroker remote) throws IOException {
        remote.show(
                remote.post("/users", JsonObject.of("name", name).with("password", readPassword())),
                () -> "Set the password of " + name + ".");
    }

    @Command(name = "delete", description = "Deletes a user, and closes their connections. Their ACLs stay.")
    void delete(
            @Parameters(paramLabel = "USER") String name,
            @Mixin Confirmation confirmation,
            @Mixin RemoteBroker remote) {
        if (name.isEmpty()) throw new CommandFailure("The user's name is empty.");
        confirmation.require("Delete the user " + name + ", and close their connections?");
        remote.show(remote.delete("/users/" + RemoteBroker.escape(name)), () -> "Deleted " + name + ".");
    }

    private static String readPassword() throws IOException {
        Console terminal = Confirmation.terminal();
        if (terminal == null) return requireNonNullElse(new Lines(System.in).next(), "");
        char[] password = terminal.readPassword("Password: ");
        if (password == null || !Arrays.equals(password, terminal.readPassword("Again: ")))
            throw new CommandFailure("The passwords differ. Nothing was changed.");
        return new String(password);
    }
}
