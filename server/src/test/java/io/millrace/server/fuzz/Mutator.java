package io.millrace.server.fuzz;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Makes inputs from seeds by a few blind edits each. The same number gives the same input. */
record Mutator(List<byte[]> seeds) {
    private static final int[] EDGES = {0, 1, -1, -2, 127, 128, 255, 1 << 24, Integer.MAX_VALUE, Integer.MIN_VALUE};

    byte[] input(long number) {
        // The first draws of neighbouring seeds are alike.
        var random = new Random(number * 0x9E3779B97F4A7C15L);
        byte[] input = anySeed(random).clone();
        for (int edits = 1 + random.nextInt(1 + random.nextInt(4)); edits > 0 && input.length > 0; edits--) {
            input = edit(input, random);
        }
        return input;
    }

    private byte[] edit(byte[] input, Random random) {
        int at = random.nextInt(input.length);
        int edge = EDGES[random.nextInt(EDGES.length)];
        byte[] other = anySeed(random);
        int from = random.nextInt(other.length);
        byte[] piece = Arrays.copyOfRange(other, from, Math.min(other.length, from + 1 + random.nextInt(16)));
        return switch (random.nextInt(8)) {
            case 0 -> replace(input, at, 1, (byte) (input[at] ^ (1 << random.nextInt(8))));
            case 1 -> replace(input, at, 1, (byte) random.nextInt());
            case 2 -> replace(input, at, 1, (byte) edge);
            case 3 -> replace(input, at, 4, ByteBuffer.allocate(4).putInt(edge).array());
            case 4 -> replace(input, at, 1 + random.nextInt(8));
            case 5 -> replace(input, at, 0, piece);
            case 6 -> replace(input, at, piece.length, piece);
            default -> Arrays.copyOf(input, at);
        };
    }

    private byte[] anySeed(Random random) {
        return seeds.get(random.nextInt(seeds.size()));
    }

    private static byte[] replace(byte[] input, int at, int count, byte... replacement) {
        int rest = Math.min(input.length, at + count);
        return ByteBuffer.allocate(at + replacement.length + input.length - rest)
                .put(input, 0, at)
                .put(replacement)
                .put(input, rest, input.length - rest)
                .array();
    }
}
