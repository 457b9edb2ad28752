package io.millrace.compat.harness;

import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.opentest4j.TestAbortedException;

/** After a failure, prints the last output of every process that ran during the test. */
final class OutputOnFailure implements BeforeEachCallback, AfterTestExecutionCallback {
    private List<ChildProcess> endedEarlier = List.of();

    @Override
    public void beforeEach(ExtensionContext context) {
        endedEarlier = ChildProcess.started().stream()
                .filter(Predicate.not(ChildProcess::isAlive))
                .toList();
    }

    @Override
    public void afterTestExecution(ExtensionContext context) {
        if (context.getExecutionException()
                .filter(thrown -> !(thrown instanceof TestAbortedException))
                .isPresent()) {
            System.err.println(
                    "Processes during " + context.getRequiredTestMethod().getName() + ":");
            ChildProcess.started().stream()
                    .filter(process -> !endedEarlier.contains(process))
                    .forEach(process -> System.err.print(process.tail()));
        }
    }
}
