package io.millrace.log.bucket;

import java.io.IOException;

/** The bucket answered, and has no such object. */
public final class MissingObject extends IOException {
    public MissingObject(Bucket bucket, String key) {
        super(bucket + " has no object " + key + ".");
    }
}
