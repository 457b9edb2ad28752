package io.millrace.server.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.ScramUser;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.security.sasl.scram.Scram;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialDeletion;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;

/**
 * The SCRAM users. A password is set for both mechanisms, so that no earlier one stays valid under the other.
 *
 * @param hashing takes the salting of passwords off the event loop
 */
record UserRoutes(ClusterClient client, Executor hashing) {
    private static final int MAX_NAME_CHARS = 255;
    private static final int MAX_PASSWORD_CHARS = 1024;

    CompletableFuture<Response> list(RouteRequest request) {
        Page<ScramUser> page = Page.Query.of(request.query("search", "after", "limit"), Page.MAX_ITEMS)
                .cut(client.image().scramUsers().toList(), ScramUser::name);
        return completedFuture(Response.ok(page.toJson(
                "users",
                page.items().stream()
                        .map(user -> JsonObject.of("name", user.name())
                                .with("mechanisms", mechanismsOf(user).map(Scram::wireName)))
                        .toList())));
    }

    CompletableFuture<Response> set(RouteRequest request) {
        Fields body = request.body("name", "password");
        String name = body.get("name").name(MAX_NAME_CHARS);
        Value password = body.get("password");
        // The usual complaint would quote it.
        if (!password.isString() || password.text().isEmpty() || password.text().length() > MAX_PASSWORD_CHARS)
            throw password.invalid("must be a string of 1 to " + MAX_PASSWORD_CHARS + " characters.");
        var salted = CompletableFuture.supplyAsync(
                () -> Stream.of(Scram.values())
                        .map(scram -> upsertion(scram, name, password.text()))
                        .toList(),
                hashing);
        return Futures.on(client.loop(), salted)
                .thenCompose(upsertions -> alter(new AlterUserScramCredentialsRequestData().setUpsertions(upsertions)))
                .thenApply(stored -> Response.ok(JsonObject.of("name", name)));
    }

    CompletableFuture<Response> delete(RouteRequest request) {
        request.query();
        String name = request.segment("name");
        List<ScramCredentialDeletion> deletions = mechanismsOf(client.image().scramUser(name))
                .map(scram -> new ScramCredentialDeletion().setName(name).setMechanism((byte) scram.id()))
                .toList();
        if (deletions.isEmpty()) {
            throw new HttpError(
                    404,
                    "unknown_user",
                    "name",
                    "There is no SCRAM user " + Quote.of(name) + ". A PLAIN user is removed in the brokers' files.");
        }
        return alter(new AlterUserScramCredentialsRequestData().setDeletions(deletions))
                .thenApply(deleted -> Response.ok(JsonObject.of("deleted", name)));
    }

    private static Stream<Scram> mechanismsOf(ScramUser user) {
        return Stream.of(Scram.values())
                .filter(scram -> user.credential(scram.id()).isPresent());
    }

    private static ScramCredentialUpsertion upsertion(Scram scram, String name, String password) {
        byte[] salt = Scram.randomText().getBytes(UTF_8);
        return new ScramCredentialUpsertion()
                .setName(name)
                .setMechanism((byte) scram.id())
                .setIterations(Scram.MIN_ITERATIONS)
                .setSalt(salt)
                .setSaltedPassword(scram.saltedPassword(password, salt, Scram.MIN_ITERATIONS));
    }

    private CompletableFuture<Void> alter(AlterUserScramCredentialsRequestData request) {
        return client.sendHere(request, AlterUserScramCredentialsResponseData.class)
                .thenAccept(reply -> reply.results()
                        .forEach(result -> ClusterError.check(result.errorCode(), result.errorMessage())));
    }
}
