package io.millrace.server.broker;

import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a broker has opened, closed in reverse: after a full run, or after a start that got only so far. */
final class Teardown {
    private static final Logger LOG = LoggerFactory.getLogger(Teardown.class);

    private final Deque<AutoCloseable> steps = new ArrayDeque<>();

    <T extends AutoCloseable> T add(T step) {
        steps.push(step);
        return step;
    }

    void run() {
        while (!steps.isEmpty()) {
            try {
                steps.pop().close();
            } catch (Exception failure) {
                LOG.warn("A step of shutting down failed: {}", failure.toString());
            }
        }
    }
}
