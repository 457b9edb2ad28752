package io.millrace.server.http;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.millrace.server.common.Quote;
import io.millrace.server.http.reply.HttpError;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.NetUtil;
import java.util.Collection;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a page of another site from using its visitor's browser against the broker. Other clients pass untouched. */
final class CrossSiteGuard {
    private final Set<String> hostNames;

    /** @param hostNames those that the broker goes by, or {@code *} for any */
    CrossSiteGuard(Collection<String> hostNames) {
        this.hostNames = hostNames.stream().map(CrossSiteGuard::lower).collect(toUnmodifiableSet());
    }

    /** A site that points its own name at this address (DNS rebinding) is, to a browser, the same site. */
    void checkHost(HttpHeaders headers) {
        String host = hostOf(headers.get("Host", "localhost"));
        if (goesBy(host)) return;
        throw new HttpError(
                403,
                "unknown_host",
                "Host",
                "This broker does not go by the name " + Quote.of(host)
                        + ". Use its IP address, or add the name to http.allowed.hosts. A proxy must pass the browser's Host on, as nginx does with: proxy_set_header Host $http_host;");
    }

    void checkSite(Route route, HttpHeaders headers) {
        String site = headers.get("Sec-Fetch-Site");
        String origin = headers.get("Origin");
        if (origin != null && !isOwn(origin, headers.get("Host", ""))) checkProxied(origin, site, headers);
        if (site != null && !site.equals("same-origin") && !site.equals("none")) {
            boolean followsLink = !route.hasEffects() && "navigate".equals(headers.get("Sec-Fetch-Mode"));
            if (!followsLink) throw crossSite("Sec-Fetch-Site");
        }
        // Over plain HTTP a browser's GET says nothing of where it comes from. But no other site can add a header.
        if (site == null
                && origin == null
                && route.hasEffects()
                && route.method().equals("GET")
                && headers.get("User-Agent", "").startsWith("Mozilla/")
                && !headers.contains("X-Requested-With")) {
            throw new HttpError(
                    403,
                    "cross_site",
                    "X-Requested-With",
                    "A client that calls itself a browser must send an X-Requested-With header, of any value, here.");
        }
    }

    /**
     * A proxy may have replaced Host with the broker's address. The page must then show in another way that it called its own
     * origin, and that origin must pass the check that Host no longer makes.
     */
    private void checkProxied(String origin, @Nullable String site, HttpHeaders headers) {
        // Another site can add a header only with the consent of a preflight, which is never given.
        boolean isSameOrigin = site == null ? headers.contains("X-Requested-With") : site.equals("same-origin");
        String host = hostOf(origin.replaceFirst("^https?://", ""));
        if (isSameOrigin && goesBy(host)) return;
        throw new HttpError(
                403,
                "cross_site",
                "Origin",
                "A page of " + Quote.of(origin) + " may not call this broker. If that is a proxy in front of it, add "
                        + Quote.of(host)
                        + " to http.allowed.hosts and pass Host on, as nginx does with: proxy_set_header Host $http_host; Any other site must call from a server.");
    }

    private boolean goesBy(String host) {
        return host.equals("localhost")
                || hostNames.contains(host)
                || hostNames.contains("*")
                || NetUtil.isValidIpV4Address(host)
                || NetUtil.isValidIpV6Address(host);
    }

    private static String hostOf(String authority) {
        int colon = authority.lastIndexOf(':');
        return lower(colon > authority.lastIndexOf(']') ? authority.substring(0, colon) : authority);
    }

    private static boolean isOwn(String origin, String authority) {
        return origin.equalsIgnoreCase("http://" + authority) || origin.equalsIgnoreCase("https://" + authority);
    }

    private static HttpError crossSite(String header) {
        return new HttpError(
                403, "cross_site", header, "A page of another site may not call this broker. Call it from a server.");
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }
}
