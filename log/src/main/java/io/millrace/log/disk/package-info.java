/** The file system as the log sees it, so that a simulated one can stand in. */
@NullMarked
package io.millrace.log.disk;

import org.jspecify.annotations.NullMarked;
