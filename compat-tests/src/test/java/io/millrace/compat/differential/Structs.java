package io.millrace.compat.differential;

import java.nio.ByteBuffer;
import java.util.function.BiConsumer;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.Struct;

/** Messages as generic trees that have exactly the fields of one version. */
final class Structs {
    private Structs() {}

    static Struct of(ApiMessage message, short version, Schema[] schemas) {
        return schemas[version].read(
                MessageUtil.toByteBufferAccessor(message, version).buffer());
    }

    static ApiMessage toRequest(Struct struct, ApiKeys api, short version) {
        var bytes = ByteBuffer.allocate(struct.sizeOf());
        struct.writeTo(bytes);
        ApiMessage request = api.messageType.newRequest();
        request.read(new ByteBufferAccessor(bytes.flip()), version);
        return request;
    }

    /** Visits every field at any depth, by its owner and name. */
    static void walk(Object node, BiConsumer<Struct, String> visitor) {
        if (node instanceof Object[] items) {
            for (Object item : items) {
                walk(item, visitor);
            }
        } else if (node instanceof Struct struct) {
            for (var field : struct.schema().fields()) {
                visitor.accept(struct, field.def.name);
                walk(struct.get(field), visitor);
            }
        }
    }
}
