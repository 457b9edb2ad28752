package io.millrace.server.access;

import io.millrace.coordinator.metadata.Image;
import java.util.function.Supplier;

/** The listeners that other brokers come in on: this broker's own choice and, during a rolling change of it, theirs. */
public record BrokerListeners(String own, Supplier<Image> image) {
    boolean include(String listenerName) {
        return listenerName.equals(own)
                || image.get().brokers().registered().stream()
                        .anyMatch(broker -> broker.incarnation()
                                .endpoints()
                                .get(0)
                                .listenerName()
                                .equals(listenerName));
    }
}
