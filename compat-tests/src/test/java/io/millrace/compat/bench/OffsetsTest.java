package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class OffsetsTest {
    @Test
    void batchesMayBeAnsweredInAnyOrderButNeitherOverlapNorLeaveAGap() throws IOException {
        var offsets = new Offsets(0, 10);
        for (int i = 0; i < 3; i++) {
            offsets.countSent();
        }
        offsets.take(20);
        offsets.take(0);
        assertThatThrownBy(() -> offsets.take(20)).hasMessage("two produces were given offset 20");
        assertThatThrownBy(() -> offsets.take(30)).hasMessageContaining("leaves a gap");
        assertThatThrownBy(() -> offsets.take(11)).hasMessageContaining("leaves a gap");
        offsets.take(10);
        assertThat(offsets.end()).isEqualTo(30);
    }
}
