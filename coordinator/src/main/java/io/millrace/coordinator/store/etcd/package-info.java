/** The metadata store of a cluster: etcd, called through jetcd's gRPC stubs. */
@NullMarked
package io.millrace.coordinator.store.etcd;

import org.jspecify.annotations.NullMarked;
