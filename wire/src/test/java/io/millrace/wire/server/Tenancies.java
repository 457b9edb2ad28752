package io.millrace.wire.server;

import io.millrace.wire.api.Client;
import io.millrace.wire.api.Quotas;
import io.millrace.wire.sasl.LoginObserver;
import io.millrace.wire.sasl.LoginPolicy;
import io.millrace.wire.sasl.Step;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Terms that are unlimited but for one thing. */
final class Tenancies {
    /** Keeps every client a stranger. */
    static final LoginPolicy IMPOSSIBLE_LOGIN = new LoginPolicy(List.of(), Duration.ZERO, new LoginObserver() {
        @Override
        public void accepted(Client client, String mechanism) {}

        @Override
        public void rejected(Client client, String mechanism, Step.Rejected rejection) {}
    });

    private Tenancies() {}

    static Tenancy of(Quotas quotas, BooleanSupplier isBroker) {
        Tenancy open = Tenancy.unlimited();
        return new Tenancy(quotas, open.memory(), open.connections(), brokers(isBroker));
    }

    static Tenancy of(RequestMemory memory, boolean isBroker) {
        return new Tenancy(Quotas.NONE, memory, Tenancy.unlimited().connections(), brokers(() -> isBroker));
    }

    private static Tenancy.Brokers brokers(BooleanSupplier isBroker) {
        return new Tenancy.Brokers() {
            @Override
            public boolean use(String listenerName) {
                return true;
            }

            @Override
            public boolean own(Client connection, String clientId) {
                return !clientId.isEmpty() && isBroker.getAsBoolean();
            }
        };
    }
}
