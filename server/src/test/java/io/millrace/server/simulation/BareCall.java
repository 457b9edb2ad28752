package io.millrace.server.simulation;

import io.millrace.wire.api.Call;
import io.millrace.wire.api.Client;

/** A call with no connection behind it, for the APIs that ask only for its version. */
record BareCall(short version) implements Call {
    @Override
    public String clientId() {
        return "simulation";
    }

    @Override
    public Client client() {
        throw new UnsupportedOperationException("A simulated call has no socket");
    }

    @Override
    public void applied() {}

    @Override
    public void withholdReply() {}

    @Override
    public void onAbandoned(Runnable action) {}
}
