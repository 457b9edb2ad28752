package io.millrace.server.http.console;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.server.common.Quote;
import io.millrace.server.http.Route;
import io.millrace.server.http.Route.Audience;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Serves the console's files from the jar. Each is read when it is first asked for, on the HTTP home loop. */
public final class Console {
    /** No slash and a single dot, so that a name reaches nothing else on the class path. */
    private static final Pattern ASSET_NAME = Pattern.compile("[a-z-]+\\.(js|css|svg)");

    /** Nothing from another origin, nothing inline, no framing, and no string ever parsed as markup. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            + "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
            + "require-trusted-types-for 'script'; trusted-types 'none'";

    private final Map<String, Response> files = new HashMap<>();

    public List<Route> routes() {
        return List.of(
                Route.get("/", request -> completedFuture(file("index.html"))).openTo(Audience.PUBLIC),
                Route.get("/console/{file}", request -> completedFuture(asset(request.segment("file"))))
                        .openTo(Audience.PUBLIC));
    }

    private Response asset(String name) {
        if (!ASSET_NAME.matcher(name).matches()) throw missing(name);
        return file(name);
    }

    private Response file(String name) {
        return files.computeIfAbsent(name, Console::load);
    }

    private static Response load(String name) {
        try (InputStream content = Console.class.getResourceAsStream(name)) {
            if (content == null) throw missing(name);
            return Response.of(200, typeOf(name), content.readAllBytes()).withHeader("Content-Security-Policy", POLICY);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String typeOf(String name) {
        return switch (name.substring(name.indexOf('.') + 1)) {
            case "js" -> "text/javascript; charset=utf-8";
            case "css" -> "text/css; charset=utf-8";
            case "svg" -> "image/svg+xml";
            default -> "text/html; charset=utf-8";
        };
    }

    private static HttpError missing(String name) {
        return new HttpError(404, "unknown_route", "The console has no file " + Quote.of(name) + ". It is at /.");
    }
}
