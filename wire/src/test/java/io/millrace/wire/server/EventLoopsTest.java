package io.millrace.wire.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.EventLoop;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EventLoopsTest {
    @Test
    void newWorkGoesToAsManyLoopsAsAskedForAndAllEndTogether() {
        var transport = new Transport("resized", 2);
        transport.resize(4);
        Set<ScheduledExecutorService> grown = loopsInUse(transport);
        transport.resize(1);
        Set<ScheduledExecutorService> shrunk = loopsInUse(transport);
        transport.close();

        assertThat(grown).hasSize(4).containsAll(shrunk).allMatch(ScheduledExecutorService::isTerminated);
        assertThat(shrunk).hasSize(1);
    }

    @Test
    void aLoopThatResizesDuringTheShutdownDoesNotHoldItUp() {
        var transport = new Transport("closing", 1);
        ScheduledExecutorService loop = transport.nextLoop();
        loop.execute(() -> {
            while (!((EventLoop) loop).isShuttingDown()) Thread.onSpinWait();
            transport.resize(2);
        });
        transport.close();

        assertThat(loop.isTerminated()).isTrue();
        assertThat(transport.loops()).hasSize(1);
    }

    private static Set<ScheduledExecutorService> loopsInUse(Transport transport) {
        return Stream.generate(transport::nextLoop).limit(20).collect(Collectors.toSet());
    }
}
