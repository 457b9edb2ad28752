package io.millrace.compat.harness;

import java.util.Set;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Starts one broker when a test first asks for it and stops it after the last test. Tests must leave it running. */
final class SharedBroker implements ParameterResolver {
    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return Set.of(Cluster.class, Broker.class, Clients.class)
                .contains(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        Cluster cluster = context.getRoot()
                .getStore(Namespace.GLOBAL)
                .getOrComputeIfAbsent(SharedBroker.class, key -> start(), Cluster.class);
        Class<?> type = parameter.getParameter().getType();
        if (type == Broker.class) {
            return cluster.broker(1);
        }
        return type == Clients.class ? cluster.clients() : cluster;
    }

    private static Cluster start() {
        return Cluster.ofSize(1).set("log.retention.check.interval.ms", 500).start();
    }
}
