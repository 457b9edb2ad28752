package io.millrace.server.common;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // a test reads only the outcomes that it is about
class AsyncSemaphoreTest {
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final SimulatedTime time = new SimulatedTime();
    private final AsyncSemaphore budget = new AsyncSemaphore(time, 10, PATIENCE, TimeoutException::new);
    private final Map<String, CompletableFuture<Void>> begun = new LinkedHashMap<>();

    @Test
    void stepsStartInOrderAsRoomComesAndOneThatIsTooLargeRunsAlone() {
        spend("first", 6);
        spend("second", 4);
        spend("huge", 50);
        spend("small", 1);
        assertThat(begun.keySet()).containsExactly("first", "second");

        begun.get("first").completeExceptionally(new IOException("no answer"));
        time.settle();
        assertThat(begun).hasSize(2);
        finish("second");
        assertThat(begun.keySet()).containsExactly("first", "second", "huge");
        finish("huge");
        assertThat(begun).containsKey("small");
    }

    @Test
    void aWaiterGivesUpAndMakesWayForThoseBehindIt() {
        spend("stuck", 6);
        var refused = spend("large", 6).handle((done, failure) -> failure instanceof TimeoutException);
        time.advance(PATIENCE.dividedBy(2));
        spend("small", 1);
        time.advance(PATIENCE.dividedBy(2));

        assertThat(refused).isCompletedWithValue(true);
        assertThat(begun.keySet()).containsExactly("stuck", "small");
    }

    @Test
    void roomIsHeldUntilTheResultHasBeenHandedOn() {
        List<Integer> begunByThen = new ArrayList<>();
        spend("first", 10).thenRunAsync(() -> begunByThen.add(begun.size()), time);
        spend("second", 10);
        finish("first");

        assertThat(begunByThen).containsExactly(1);
        assertThat(begun).containsKey("second");
    }

    @Test
    void loopsShareThePermitsAndEachRunsItsOwnSteps() {
        var elsewhere = new SimulatedTime();
        spend("here", 6);
        budget.on(elsewhere).spend(6, () -> begun.computeIfAbsent("elsewhere", absent -> new CompletableFuture<>()));
        elsewhere.settle();
        spend("behind", 1);
        assertThat(begun.keySet()).containsExactly("here");

        finish("here");
        assertThat(begun.keySet()).containsExactly("here", "behind");
        elsewhere.settle();
        assertThat(begun).containsKey("elsewhere");
    }

    private CompletableFuture<Void> spend(String name, int amount) {
        var result = budget.spend(amount, () -> begun.computeIfAbsent(name, absent -> new CompletableFuture<>()));
        time.settle();
        return result;
    }

    private void finish(String name) {
        begun.get(name).complete(null);
        time.settle();
    }
}
