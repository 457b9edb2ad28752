package io.millrace.log.batch;

import java.nio.ByteBuffer;

/** The end of a transaction in one partition. */
public record Marker(Type type, int coordinatorEpoch) {
    /** Ends a transaction that a link copied from another cluster. No coordinator reaches this epoch. */
    public static final Marker ABORT_IMPORTED = new Marker(Type.ABORT, Integer.MAX_VALUE);

    /** The same, and it says that the leader knows of no further one. */
    public static final Marker ABORT_LAST_IMPORTED = new Marker(Type.ABORT, Integer.MAX_VALUE - 1);

    private static final short VERSION = 0;
    private static final short ABORT_CODE = 0;
    private static final short COMMIT_CODE = 1;
    private static final int KEY_BYTES = 4;
    private static final int VALUE_BYTES = 6;

    public enum Type {
        ABORT,
        COMMIT
    }

    public static Marker commit(int coordinatorEpoch) {
        return new Marker(Type.COMMIT, coordinatorEpoch);
    }

    public static Marker abort(int coordinatorEpoch) {
        return new Marker(Type.ABORT, coordinatorEpoch);
    }

    public boolean isCommit() {
        return type == Type.COMMIT;
    }

    static Marker of(LogRecord control) {
        ByteBuffer key = control.key();
        ByteBuffer value = control.value();
        if (key == null || value == null || key.remaining() < KEY_BYTES || value.remaining() < VALUE_BYTES) {
            throw BatchRefusal.invalid("The marker at offset " + control.offset() + " is too short.");
        }
        int coordinatorEpoch = value.getInt(Short.BYTES);
        return switch (key.getShort(Short.BYTES)) {
            case ABORT_CODE -> abort(coordinatorEpoch);
            case COMMIT_CODE -> commit(coordinatorEpoch);
            default ->
                throw BatchRefusal.invalid("The marker at offset " + control.offset() + " neither commits nor aborts.");
        };
    }

    ByteBuffer key() {
        short code = isCommit() ? COMMIT_CODE : ABORT_CODE;
        return ByteBuffer.allocate(KEY_BYTES).putShort(VERSION).putShort(code).flip();
    }

    ByteBuffer value() {
        return ByteBuffer.allocate(VALUE_BYTES)
                .putShort(VERSION)
                .putInt(coordinatorEpoch)
                .flip();
    }
}
