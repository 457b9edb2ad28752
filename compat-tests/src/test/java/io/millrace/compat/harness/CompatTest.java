package io.millrace.compat.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * A test class that uses real processes. A failure shows what they printed, and a constructor or method may ask for the
 * {@link Cluster}, {@link Broker} or {@link Clients} of the one broker that all such classes share.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith({SharedBroker.class, OutputOnFailure.class})
@Timeout(value = 5, unit = TimeUnit.MINUTES)
public @interface CompatTest {}
