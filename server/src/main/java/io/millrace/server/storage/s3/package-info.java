/** A bucket on S3. Only this package uses the AWS SDK. */
@NullMarked
package io.millrace.server.storage.s3;

import org.jspecify.annotations.NullMarked;
