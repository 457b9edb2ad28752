package io.millrace.wire.sasl;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How the clients of one listener log in.
 *
 * @param failureDelay how long the answer to a failed login is held back, to slow down guessing
 */
public record LoginPolicy(List<Mechanism> mechanisms, Duration failureDelay, LoginObserver observer) {
    public Optional<Mechanism> mechanism(String name) {
        return mechanisms.stream()
                .filter(offered -> offered.name().equals(name))
                .findFirst();
    }

    public List<String> mechanismNames() {
        return mechanisms.stream().map(Mechanism::name).toList();
    }
}
