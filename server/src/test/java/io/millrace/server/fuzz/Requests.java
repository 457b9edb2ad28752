package io.millrace.server.fuzz;

import io.millrace.log.fuzz.FramedFiles;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.SchemaException;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Requests made from Kafka's schemas, with something in every field and one item in every list. */
public final class Requests {
    private static final List<Object> SAMPLES = List.of(
            true,
            (byte) 1,
            (short) 1,
            1,
            1L,
            1.0,
            "orders",
            new Uuid(1, 2),
            MemoryRecords.readableRecords(ByteBuffer.allocate(9)),
            ByteBuffer.allocate(3));

    private Requests() {}

    /** With its length prefix. */
    public static byte[] frame(ApiKeys key, short version) {
        var header = new RequestHeaderData()
                .setRequestApiKey(key.id)
                .setRequestApiVersion(version)
                .setClientId("fuzz");
        ByteBuffer head = MessageUtil.toByteBufferAccessor(header, key.requestHeaderVersion(version))
                .buffer();
        var body = (Struct) sample(key.messageType.requestSchemas()[version]);
        int sizeBytes = head.remaining() + body.sizeOf();
        ByteBuffer frame =
                ByteBuffer.allocate(Integer.BYTES + sizeBytes).putInt(sizeBytes).put(head);
        body.writeTo(frame);
        return FramedFiles.bytesOf(frame.flip());
    }

    private static Object sample(Type type) {
        if (type instanceof TaggedFields) return new TreeMap<Integer, Object>();
        if (type.isArray()) return new Object[] {sample(type.arrayElementType().orElseThrow())};
        if (type instanceof Schema schema) {
            var struct = new Struct(schema);
            for (BoundField field : schema.fields()) struct.set(field, sample(field.def.type));
            return struct;
        }
        return SAMPLES.stream().filter(value -> fits(type, value)).findFirst().orElseThrow();
    }

    private static boolean fits(Type type, Object value) {
        try {
            type.validate(value);
            return true;
        } catch (SchemaException otherType) {
            return false;
        }
    }
}
