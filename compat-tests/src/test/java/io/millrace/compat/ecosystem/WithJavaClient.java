package io.millrace.compat.ecosystem;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The stories of {@link ClientLibrariesTest}, told with only what every Java client since 2.8 has. */
record WithJavaClient(String release, String bootstrap, String group, String topic) {
    public static void main(String[] args) throws ExecutionException, InterruptedException {
        var client = new WithJavaClient(args[0], args[2], args[3], args[4]);
        switch (args[1]) {
            case "records" -> client.records(List.of(args).subList(5, args.length));
            case "transactions" -> client.transactions(args[5]);
            default -> throw new IllegalArgumentException(args[1]);
        }
    }

    private void records(List<String> codecs) throws ExecutionException, InterruptedException {
        for (String codec : codecs) {
            try (var producer = producer("compression.type", codec)) {
                var sends = IntStream.range(0, 20)
                        .mapToObj(n -> codec + " " + n + " " + "x".repeat(500))
                        .map(value -> producer.send(new ProducerRecord<>(topic, value)))
                        .toList();
                for (var send : sends) {
                    send.get();
                }
            }
        }
        try (var consumer = subscribe(group, topic)) {
            take(consumer, 20 * codecs.size()).forEach(System.out::println);
            consumer.commitSync();
        }
    }

    private void transactions(String output) throws ExecutionException, InterruptedException {
        try (var member = subscribe(group, topic);
                var producer = producer("transactional.id", group)) {
            producer.initTransactions();
            List<String> values = take(member, 4);
            for (int offset = 0; offset < values.size(); offset++) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(output, values.get(offset))).get();
                producer.sendOffsetsToTransaction(
                        Map.of(new TopicPartition(topic, 0), new OffsetAndMetadata(offset + 1L)),
                        member.groupMetadata());
                if (offset % 2 == 0) {
                    producer.commitTransaction();
                } else {
                    producer.abortTransaction();
                }
            }
        }
        try (var reader = subscribe(group + "-reader", output)) {
            take(reader, 2).forEach(System.out::println);
        }
    }

    private KafkaProducer<String, String> producer(String name, String value) {
        Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap, name, value);
        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        if (producer.metrics().values().stream().noneMatch(metric -> release.equals(metric.metricValue()))) {
            throw new IllegalStateException("The class path does not hold release " + release);
        }
        return producer;
    }

    private KafkaConsumer<String, String> subscribe(String groupId, String name) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                bootstrap,
                "group.id",
                groupId,
                "auto.offset.reset",
                "earliest",
                "enable.auto.commit",
                false,
                "fetch.max.wait.ms",
                100,
                "isolation.level",
                "read_committed");
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.subscribe(List.of(name));
        return consumer;
    }

    private static List<String> take(KafkaConsumer<String, String> consumer, int count) {
        var values = new ArrayList<String>();
        while (values.size() < count) {
            consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
        }
        return values;
    }
}
