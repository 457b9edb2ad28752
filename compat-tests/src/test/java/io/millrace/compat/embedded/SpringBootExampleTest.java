package io.millrace.compat.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import java.io.IOException;
import org.junit.jupiter.api.Test;

@CompatTest
@MillraceOnly("It has no shaded jar")
@Slow
@LongRun
class SpringBootExampleTest {
    @Test
    void theGuidesTestPasses() throws IOException {
        String output = new GuideProject("spring-pom.xml", "ShippingTest").build("test");

        assertThat(output)
                .contains("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0")
                .doesNotContain("could not be established");
    }
}
