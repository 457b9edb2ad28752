package io.millrace.server.http.api;

import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.JsonObject;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Part of a list that is in order of name.
 *
 * @param total how many match, on all pages
 * @param next what to pass as {@code after} for the next page; null on the last
 */
record Page<T>(List<T> items, int total, @Nullable String next) {
    static final int MAX_ITEMS = 10_000;

    /** What a client asked for. */
    record Query(String search, Optional<String> after, int limit) {
        static Query of(Fields query, int defaultLimit) {
            query.allowOneOf("after", "sort");
            query.allowOneOf("after", "skip");
            return new Query(
                    query.find("search").map(Value::text).orElse("").toLowerCase(Locale.ROOT),
                    query.find("after").map(Value::text).filter(name -> !name.isEmpty()),
                    limitOf(query, defaultLimit));
        }

        <T> List<T> matching(Collection<T> all, Function<T, String> nameOf) {
            return all.stream()
                    .filter(item -> nameOf.apply(item).toLowerCase(Locale.ROOT).contains(search))
                    .toList();
        }

        <T> Page<T> cut(Collection<T> all, Function<T, String> nameOf) {
            List<T> matches = matching(all, nameOf);
            List<T> rest = matches.stream()
                    .dropWhile(item -> after.isPresent() && nameOf.apply(item).compareTo(after.get()) <= 0)
                    .toList();
            if (rest.size() <= limit) return new Page<>(rest, matches.size(), null);
            return new Page<>(rest.subList(0, limit), matches.size(), nameOf.apply(rest.get(limit - 1)));
        }
    }

    /** For a list in an order other than by name, which is paged by {@code skip} and has no {@code next}. */
    static <T> Page<T> slice(List<T> ordered, Fields query, int limit) {
        int skip = query.integer("skip", 0, Integer.MAX_VALUE, 0);
        return new Page<>(ordered.stream().skip(skip).limit(limit).toList(), ordered.size(), null);
    }

    /** Whether the client pages by {@code skip}. */
    static boolean isSliced(Fields query) {
        return query.find("sort").isPresent() || query.find("skip").isPresent();
    }

    /** Those with equal figures keep their order. */
    static <T> List<T> largestFirst(List<T> items, ToDoubleFunction<T> figure) {
        return items.stream()
                .map(item -> Map.entry(-figure.applyAsDouble(item), item))
                .sorted(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .toList();
    }

    static int limitOf(Fields query, int defaultLimit) {
        return query.cappedAt("limit", 1, MAX_ITEMS, defaultLimit);
    }

    JsonObject toJson(String name, List<JsonObject> rows) {
        return JsonObject.of(name, rows).with("total", total).with("next", next);
    }
}
