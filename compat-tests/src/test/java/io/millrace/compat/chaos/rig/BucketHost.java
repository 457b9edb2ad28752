package io.millrace.compat.chaos.rig;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.S3Server;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A round's S3 server. Every broker finds it on loopback: inside the {@link Seal}, where each has a loopback of its own, through
 * relays over the clients' host, so that a split from the clients cuts off the bucket too.
 */
public final class BucketHost implements AutoCloseable {
    private static final String RELAY = """
            use IO::Socket::INET; use IO::Select;
            my ($from, $to) = @ARGV; $SIG{CHLD} = 'IGNORE';
            my $listener = IO::Socket::INET->new(LocalAddr => $from, Listen => 128, ReuseAddr => 1) or die "$from: $!";
            while (1) {
              my $near = $listener->accept or next;
              next if fork;
              close $listener;
              my $far = IO::Socket::INET->new(PeerAddr => $to, Timeout => 5) or exit;
              my $both = IO::Select->new($near, $far);
              while (my @ready = $both->can_read(30)) {
                for my $in (@ready) {
                  sysread($in, my $bytes, 65536) or exit;
                  print {$in == $near ? $far : $near} $bytes or exit;
                }
              }
              exit;
            }
            """;

    private final S3Server server = S3Server.start();
    private final Lock lock = new ReentrantLock();
    private final List<ChildProcess> relays = new ArrayList<>();

    BucketHost(List<Machine> machines, Optional<Network> network) {
        machines.forEach(machine -> server.serve(machine.broker(), "chaos"));
        network.map(Network::clients).ifPresent(clients -> {
            relay(clients, clients.address(), Broker.HOST);
            machines.forEach(machine -> relay(machine.host(), Broker.HOST, clients.address()));
        });
    }

    public S3Server server() {
        return server;
    }

    /** A fault holds it while the server is down or frozen. */
    public Lock lock() {
        return lock;
    }

    @Override
    public void close() {
        relays.forEach(ChildProcess::kill);
        server.close();
    }

    private void relay(Host host, String from, String to) {
        var command = new ArrayList<>(host.entry());
        command.addAll(List.of("perl", "-e", RELAY, from + ":" + server.port(), to + ":" + server.port()));
        relays.add(ChildProcess.start("relay", new ProcessBuilder(command)));
    }
}
