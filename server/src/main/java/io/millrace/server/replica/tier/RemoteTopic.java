package io.millrace.server.replica.tier;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.log.model.LogConfig;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;

/**
 * What a restore needs to know of a topic.
 *
 * @param configs its own settings, and its retention even if that is the broker's default, since another cluster's default
 *     could delete the records
 */
public record RemoteTopic(
        String tierId, Uuid id, String name, int partitions, int replicationFactor, Map<String, String> configs) {
    static RemoteTopic of(MetadataImage image, Topic topic, String tierId, LogConfig config) {
        Map<String, String> configs = new TreeMap<>(topic.configs());
        configs.put("retention.ms", Long.toString(config.retentionMs()));
        configs.put("retention.bytes", Long.toString(config.retentionBytes()));
        if (!config.deletes() && image.links().copying(topic).isEmpty()) configs.putIfAbsent("cleanup.policy", "");
        configs.keySet().removeIf(name -> name.endsWith(".throttled.replicas"));
        return new RemoteTopic(
                tierId, topic.id(), topic.name(), topic.partitionCount(), image.replicationFactor(topic, 0), configs);
    }

    static RemoteTopic readFrom(String tierId, ByteBuffer input) {
        var id = new Uuid(input.getLong(), input.getLong());
        String name = text(input);
        int partitions = input.getInt();
        int replicationFactor = input.getInt();
        Map<String, String> configs = new TreeMap<>();
        for (int left = input.getInt(); left > 0; left--) configs.put(text(input), text(input));
        return new RemoteTopic(tierId, id, name, partitions, replicationFactor, configs);
    }

    void writeTo(DataOutput output) throws IOException {
        output.writeLong(id.getMostSignificantBits());
        output.writeLong(id.getLeastSignificantBits());
        output.writeUTF(name);
        output.writeInt(partitions);
        output.writeInt(replicationFactor);
        output.writeInt(configs.size());
        for (Map.Entry<String, String> setting : configs.entrySet()) {
            output.writeUTF(setting.getKey());
            output.writeUTF(setting.getValue());
        }
    }

    private static String text(ByteBuffer input) {
        byte[] bytes = new byte[Short.toUnsignedInt(input.getShort())];
        input.get(bytes);
        return new String(bytes, UTF_8);
    }
}
