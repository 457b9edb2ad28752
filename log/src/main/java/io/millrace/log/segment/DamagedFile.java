package io.millrace.log.segment;

import java.io.IOException;

/** The disk works, but what it holds is not what was written. */
public class DamagedFile extends IOException {
    public DamagedFile(String message) {
        super(message);
    }
}
