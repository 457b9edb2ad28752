package io.millrace.compat.harness;

import static org.junit.platform.commons.support.AnnotationSupport.findAnnotation;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Skips a test when the run is against Apache Kafka. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(MillraceOnly.Condition.class)
public @interface MillraceOnly {
    /** What Kafka does instead. */
    String value();

    /** Reports the reason as the cause of the skip. */
    final class Condition implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return findAnnotation(context.getElement(), MillraceOnly.class)
                    .filter(only -> Product.underTest() == Product.KAFKA)
                    .map(only -> ConditionEvaluationResult.disabled(only.value()))
                    .orElse(ConditionEvaluationResult.enabled("It applies to the broker under test"));
        }
    }
}
