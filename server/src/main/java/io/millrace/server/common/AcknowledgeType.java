package io.millrace.server.common;

import org.jspecify.annotations.Nullable;

/** What a worker says of a record that it holds. */
public enum AcknowledgeType {
    /** There is no record at the offset. */
    GAP(0),
    ACCEPT(1),
    RELEASE(2),
    REJECT(3),
    RENEW(4),
    /** Millrace's own, for a record that never reached the worker. It uses up no delivery. */
    RETURN(100);

    private static final AcknowledgeType[] ALL = values();

    private final byte code;

    AcknowledgeType(int code) {
        this.code = (byte) code;
    }

    public byte code() {
        return code;
    }

    public static @Nullable AcknowledgeType withCode(byte code) {
        for (AcknowledgeType type : ALL) if (type.code == code) return type;
        return null;
    }
}
