package io.millrace.compat.queues;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.junit.jupiter.api.Test;

/** Four Java workers and two curl workers drain one partition while each of three brokers is killed. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no HTTP API")
@LongRun
class DrainTest {
    private static final int JOBS = 200_000;

    /** Jobs that end in 000 always fail, and those that end in 01 fail once. It prints the others. */
    private static final String CURL_WORKER = """
            urls=("${@:3}")
            post() { curl -s -m 30 "${urls[RANDOM % 3]}/$1" -d "$2"; }
            while true; do
              jobs=$(post receive '{"group_id":"'$1'","topic":"'$2'","max_records":100}' |
                grep -o '"value":"[0-9]*"[^}]*' | sed -E 's/"value":"([0-9]*)".*"delivery_count":([0-9]*),"receipt":(.*)/\\1 \\2 \\3/')
              accept= release=
              while read -r value count receipt; do
                if [[ -z $value ]]; then continue
                elif ((value % 1000 == 0 || (value % 100 == 1 && count == 1))); then release+=,$receipt
                else echo "$value"; accept+=,$receipt; fi
              done <<<"$jobs"
              post ack '{"receipts":['"${accept#,}"']}' >/dev/null
              post ack '{"action":"release","receipts":['"${release#,}"']}' >/dev/null
            done
            """;

    private final Set<Integer> done = ConcurrentHashMap.newKeySet();

    private final AtomicInteger deliveries = new AtomicInteger();
    private volatile boolean isOver;

    @Test
    void everyJobEndsDoneOrInTheDeadLetterTopic() {
        try (var cluster = Cluster.ofSize(3).start()) {
            Clients clients = cluster.clients();
            Topic topic = clients.createTopic(1, Map.of());
            Topic letters = clients.createTopic(new NewTopic("dlq.jobs", 1, (short) -1)
                    .configs(Map.of("errors.deadletterqueue.group.enable", "true")));
            String group = clients.shareGroup(
                    "share.record.lock.duration.ms=15000",
                    "share.retry.backoff.ms=50",
                    "errors.deadletterqueue.topic.name=dlq.jobs");
            clients.fill(topic, JOBS);
            List<String> curl = new ArrayList<>(List.of("bash", "-c", CURL_WORKER, "worker", group, topic.name()));
            cluster.brokers().forEach(broker -> curl.add(broker.httpUrl()));
            var pool = Executors.newFixedThreadPool(4);
            long startNs = System.nanoTime();
            try (var first = ChildProcess.start("curl-worker", new ProcessBuilder(curl));
                    var second = ChildProcess.start("curl-worker", new ProcessBuilder(curl))) {
                List<Future<?>> workers = Stream.<Future<?>>generate(
                                () -> pool.submit(() -> work(clients, group, topic)))
                        .limit(4)
                        .toList();
                for (Broker broker : cluster.brokers()) {
                    int before = done.size();
                    eventually().until(() -> done.size() > before + 5_000);
                    assertThat(lag(cluster.broker(broker.id() % 3 + 1), group))
                            .as("jobs left at the kill")
                            .isNotEqualTo("0 0 0 0");
                    broker.kill();
                    int atKill = done.size();
                    eventually().until(() -> done.size() > atKill + 5_000);
                    broker.start();
                    eventually()
                            .ignoreExceptions()
                            .until(() -> clients.describe(topic.name())
                                            .partitions()
                                            .get(0)
                                            .isr()
                                            .size()
                                    == 3);
                }
                eventually()
                        .atMost(Duration.ofMinutes(5))
                        .pollInterval(Duration.ofMillis(500))
                        .until(() -> lag(cluster.broker(1), group).equals("0 0 0 0"));
                isOver = true;
                workers.forEach(Patience::get);
                List<Integer> byCurl = (first.stdout() + second.stdout())
                        .lines()
                        .map(Integer::valueOf)
                        .toList();
                done.addAll(byCurl);
                Set<Integer> dead = clients.readValues(letters).stream()
                        .map(Integer::valueOf)
                        .collect(Collectors.toSet());
                System.out.printf(
                        "[queue] %d jobs in %d s: %d done (%d by curl), %d dead, %d deliveries to Java workers%n",
                        JOBS,
                        Duration.ofNanos(System.nanoTime() - startNs).toSeconds(),
                        done.size(),
                        byCurl.size(),
                        dead.size(),
                        deliveries.get());

                assertThat(List.of(first.stdout(), second.stdout())).noneMatch(String::isEmpty);
                assertThat(IntStream.range(0, JOBS).filter(job -> !done.contains(job) && !dead.contains(job)))
                        .isEmpty();
                assertThat(dead)
                        .containsAll(IntStream.range(0, JOBS / 1000)
                                .mapToObj(n -> n * 1000)
                                .toList());
            } finally {
                isOver = true;
                pool.shutdown();
            }
        }
    }

    private void work(Clients clients, String group, Topic topic) {
        try (var worker =
                clients.shareConsumer(group, Map.of("max.poll.records", 100, "share.acquire.mode", "record_limit"))) {
            worker.subscribe(List.of(topic.name()));
            while (!isOver) {
                for (var job : worker.poll(Duration.ofMillis(100))) {
                    int value = Integer.parseInt(job.value());
                    boolean fails = value % 1000 == 0
                            || (value % 100 == 1 && job.deliveryCount().orElseThrow() == 1);
                    if (!fails) done.add(value);
                    deliveries.incrementAndGet();
                    worker.acknowledge(job, fails ? AcknowledgeType.RELEASE : AcknowledgeType.ACCEPT);
                }
                // The jobs take long enough for three brokers to be killed and started meanwhile.
                LockSupport.parkNanos(Duration.ofMillis(120).toNanos());
            }
        }
    }

    /** The waiting, in-flight, retrying and archiving jobs. */
    private static String lag(Broker broker, String group) {
        JsonNode queue = new Http(broker).get("/queues/" + group).json();
        return Stream.of("waiting", "in_flight", "retrying", "archiving")
                .map(name -> queue.path(name).asText())
                .collect(Collectors.joining(" "));
    }
}
