package io.millrace.compat.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;

/** Record values like an application's: JSON orders, whose field names repeat and whose ids and numbers do not. */
final class Events {
    static final int BYTES = 1_000;

    /** Far more than a batch holds, so that no codec meets the same value twice. */
    private static final int DISTINCT = 1_024;

    private static final int LONGEST_ITEM_BYTES = 120;
    private static final List<String> WORDS =
            List.of("amber", "bolt", "cable", "drill", "filter", "gasket", "hinge", "lamp", "oak", "steel", "valve");
    private static final List<byte[]> VALUES = orders(new Random(1));

    private Events() {}

    /** Shared: do not change it. */
    static byte[] value(long number) {
        return VALUES.get((int) (number % DISTINCT));
    }

    private static List<byte[]> orders(Random random) {
        return Stream.generate(() -> order(random)).limit(DISTINCT).toList();
    }

    private static byte[] order(Random random) {
        var json = new StringBuilder("{\"order\":\"" + id(random) + "\",\"customer\":\"" + id(random) + "\",\"time\":"
                + (1_700_000_000_000L + random.nextInt(1_000_000_000)) + ",\"items\":[" + item(random));
        while (json.length() + LONGEST_ITEM_BYTES < BYTES) {
            json.append(',').append(item(random));
        }
        json.append("],\"trace\":\"");
        while (json.length() < BYTES - 2) {
            json.append(Character.forDigit(random.nextInt(16), 16));
        }
        return json.append("\"}").toString().getBytes(US_ASCII);
    }

    private static String item(Random random) {
        return "{\"sku\":\"" + Integer.toHexString(random.nextInt()) + "\",\"name\":\"" + word(random) + " "
                + word(random) + "\",\"quantity\":" + (1 + random.nextInt(9)) + ",\"cents\":" + random.nextInt(100_000)
                + ",\"inStock\":" + random.nextBoolean() + "}";
    }

    private static UUID id(Random random) {
        return new UUID(random.nextLong(), random.nextLong());
    }

    private static String word(Random random) {
        return WORDS.get(random.nextInt(WORDS.size()));
    }
}
