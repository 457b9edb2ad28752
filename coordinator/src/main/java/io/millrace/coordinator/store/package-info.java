/** Revisioned keys, guarded transactions and leases: all that Millrace asks of etcd, or of its stand-in. */
@NullMarked
package io.millrace.coordinator.store;

import org.jspecify.annotations.NullMarked;
