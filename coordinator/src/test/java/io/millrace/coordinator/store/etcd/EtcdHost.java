package io.millrace.coordinator.store.etcd;

import java.io.IOException;

/** Where a member runs. */
public interface EtcdHost {
    EtcdHost LOOPBACK = new EtcdHost() {
        @Override
        public String address() {
            return "127.0.0.1";
        }

        @Override
        public Process start(ProcessBuilder command) throws IOException {
            return command.start();
        }
    };

    String address();

    Process start(ProcessBuilder command) throws IOException;
}
