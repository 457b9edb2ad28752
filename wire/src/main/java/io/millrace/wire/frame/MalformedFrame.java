package io.millrace.wire.frame;

/** The other end sent what cannot be understood, so nothing more on its connection can be. The message is safe to log. */
public final class MalformedFrame extends Exception {
    public MalformedFrame(String reason) {
        super(reason, null, false, false);
    }
}
