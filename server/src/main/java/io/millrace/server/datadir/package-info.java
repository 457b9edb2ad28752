/** The data directory: whose it is, and the lock that keeps a second broker out. */
@NullMarked
package io.millrace.server.datadir;

import org.jspecify.annotations.NullMarked;
