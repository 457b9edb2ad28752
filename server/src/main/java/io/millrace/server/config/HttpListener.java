package io.millrace.server.config;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Where the broker serves HTTP.
 *
 * @param hostNames the names that it goes by
 */
public record HttpListener(URI url, List<String> hostNames) {
    /** What it is called after {@code listener.name.}. */
    public static final String NAME = "HTTP";

    private static final int MAX_PORT = 65535;

    static Optional<HttpListener> of(BrokerConfig config) {
        String text = config.get(BrokerSettings.HTTP_LISTENER);
        if (text.isEmpty()) return Optional.empty();
        URI url = URI.create(text);
        List<String> names = new ArrayList<>(config.get(BrokerSettings.HTTP_ALLOWED_HOSTS));
        names.add(url.getHost());
        config.listeners().forEach(listener -> names.add(listener.advertisedHost()));
        return Optional.of(new HttpListener(url, names));
    }

    public boolean encrypted() {
        return isEncrypted(url);
    }

    public boolean isLoopback() {
        return url.getHost().matches("(?i)localhost|127(\\.\\d+){3}|\\[::1]");
    }

    private static boolean isEncrypted(URI url) {
        return "https".equalsIgnoreCase(url.getScheme());
    }

    /** Throws {@link IllegalArgumentException} for what is no URL at all. */
    static boolean isValid(String text) {
        if (text.isEmpty()) return true;
        URI url = URI.create(text);
        String bare = (isEncrypted(url) ? "https://" : "http://") + url.getHost() + ":" + url.getPort();
        return url.getPort() <= MAX_PORT && (text.equalsIgnoreCase(bare) || text.equalsIgnoreCase(bare + "/"));
    }

    static boolean areHostNames(List<String> names) {
        return names.stream().allMatch(name -> name.matches("\\*|[\\w.-]+"));
    }
}
