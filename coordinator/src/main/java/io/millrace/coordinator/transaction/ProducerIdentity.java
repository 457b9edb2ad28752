package io.millrace.coordinator.transaction;

/** A producer id at one of its epochs. */
public record ProducerIdentity(long id, short epoch) {
    public static final ProducerIdentity NONE = new ProducerIdentity(-1, (short) -1);

    /** No producer is given a later epoch, so that one is always left for the markers that fence it. */
    static final short LAST_EPOCH = Short.MAX_VALUE - 1;

    public static ProducerIdentity first(long id) {
        return new ProducerIdentity(id, (short) 0);
    }

    boolean isExhausted() {
        return epoch >= LAST_EPOCH;
    }

    ProducerIdentity bumped() {
        return new ProducerIdentity(id, (short) (epoch + 1));
    }
}
