package io.millrace.server.simulation;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/** Keeps the brokers' logs, which have no simulated time and name no broker, from burying a failure's timeline. */
final class QuietLogs implements BeforeAllCallback, AfterAllCallback {
    private final Logger product = (Logger) LoggerFactory.getLogger("io.millrace");
    private final Level usual = product.getLevel();

    @Override
    public void beforeAll(ExtensionContext context) {
        product.setLevel(Level.OFF);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        product.setLevel(usual);
    }
}
