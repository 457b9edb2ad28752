package io.millrace.compat.ecosystem;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;

/**
 * A Streams job that books each transfer, "PAYEE AMOUNT" under the payer's key, on both accounts, and writes an account's
 * balance after every booking. An error that Streams cannot handle ends the process.
 */
public final class Bank {
    public static final String TRANSFERS = "transfers";
    public static final String BALANCES = "balances";

    private Bank() {}

    /** Takes the bootstrap servers, a state directory and the group protocol. */
    public static void main(String[] args) {
        var builder = new StreamsBuilder();
        builder.<String, String>stream(TRANSFERS)
                .flatMap(Bank::bookings)
                .groupByKey()
                .reduce((balance, amount) -> Long.toString(Long.parseLong(balance) + Long.parseLong(amount)))
                .toStream()
                .to(BALANCES);
        var settings = new HashMap<String, Object>(Map.of(
                "application.id",
                "bank",
                "group.protocol",
                args[2],
                "bootstrap.servers",
                args[0],
                "state.dir",
                args[1],
                "processing.guarantee",
                "exactly_once_v2",
                "statestore.cache.max.bytes",
                0,
                "default.key.serde",
                Serdes.StringSerde.class,
                "default.value.serde",
                Serdes.StringSerde.class));
        // Under the other protocol these are the broker's to set.
        if (args[2].equals("classic"))
            settings.putAll(Map.of("session.timeout.ms", 6_000, "heartbeat.interval.ms", 500));
        var streams = new KafkaStreams(builder.build(), new StreamsConfig(settings));
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }

    private static List<KeyValue<String, String>> bookings(String payer, String transfer) {
        String[] payeeAndAmount = transfer.split(" ", 2);
        return List.of(
                KeyValue.pair(payer, "-" + payeeAndAmount[1]), KeyValue.pair(payeeAndAmount[0], payeeAndAmount[1]));
    }
}
