package io.millrace.log.disk;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** The bytes of a simulated file: what readers see, what is on the platter, and the changes between the two. */
final class SimulatedContent {
    private static final int SECTOR_BYTES = 512;

    private Bytes visible = new Bytes();
    private final Bytes durable = new Bytes();
    private final List<Change> unsynced = new ArrayList<>();

    /** A write, or with null data a change of size to {@code position}. */
    private static final class Change {
        final int position;
        final byte[] data;

        Change(int position, byte[] data) {
            this.position = position;
            this.data = data;
        }

        void applyTo(Bytes bytes) {
            if (data == null) bytes.resize(position);
            else bytes.put(position, data, 0, data.length);
        }
    }

    private static final class Bytes {
        byte[] array = new byte[0];
        int size;

        void resize(int newSize) {
            if (newSize > array.length) array = Arrays.copyOf(array, Math.max(newSize, 2 * array.length));
            if (newSize < size) Arrays.fill(array, newSize, size, (byte) 0);
            size = newSize;
        }

        void put(int position, byte[] data, int from, int count) {
            resize(Math.max(size, position + count));
            System.arraycopy(data, from, array, position, count);
        }
    }

    int size() {
        return visible.size;
    }

    byte[] read(int position, int count) {
        return Arrays.copyOfRange(visible.array, position, position + count);
    }

    void write(int position, byte[] data) {
        if (data.length > 0) change(new Change(position, data));
    }

    void truncate(int size) {
        if (size < visible.size) change(new Change(size, null));
    }

    void sync() {
        unsynced.forEach(change -> change.applyTo(durable));
        unsynced.clear();
    }

    /** Keeps some changes whole, and of those after them some sectors, or nothing. */
    void powerCut(Random random) {
        if (unsynced.isEmpty()) return;
        int whole = random.nextInt(unsynced.size() + 1);
        int torn = whole + random.nextInt(unsynced.size() - whole + 1);
        unsynced.subList(0, whole).forEach(change -> change.applyTo(durable));
        unsynced.subList(whole, torn).forEach(change -> tear(change, random));
        unsynced.clear();
        visible = new Bytes();
        visible.put(0, durable.array, 0, durable.size);
    }

    private void tear(Change change, Random random) {
        if (change.data == null) {
            if (random.nextBoolean()) change.applyTo(durable);
            return;
        }
        for (int done = 0; done < change.data.length; ) {
            int position = change.position + done;
            int count = Math.min(change.data.length - done, SECTOR_BYTES - position % SECTOR_BYTES);
            if (random.nextBoolean()) durable.put(position, change.data, done, count);
            done += count;
        }
    }

    private void change(Change change) {
        change.applyTo(visible);
        unsynced.add(change);
    }
}
