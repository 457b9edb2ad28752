package io.millrace.compat.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@CompatTest
@MillraceOnly("Kafka has no etcd to break")
class ChaosTest {
    @Test
    @Slow
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void aShortCampaignFindsNoAnomaly() {
        assertThat(Chaos.commandLine().execute("--seed", "1", "--brokers", "3", "--faults", "12"))
                .isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --brokers 2        | --brokers must be 3, 4 or 5
            --faults 0         | --faults must be at least 1
            --only meteor      | kill-controller
            --soak --faults 3  | --soak takes only --minutes
            """)
    void badOptionsAreRefused(String arguments, String message) {
        var errors = new StringWriter();

        int status = Chaos.commandLine().setErr(new PrintWriter(errors)).execute(arguments.split(" ", -1));

        assertThat(status).isEqualTo(2);
        assertThat(errors.toString()).contains(message);
    }
}
