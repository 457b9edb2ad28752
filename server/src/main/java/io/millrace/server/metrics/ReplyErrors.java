package io.millrace.server.metrics;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Message;
import org.jspecify.annotations.Nullable;

/**
 * Finds the first error in a reply, at any depth. The message classes share no way to ask, so their fields are read by
 * reflection, which covers an API from the day it is added. The two replies of the data path are walked directly.
 */
final class ReplyErrors {
    static final short NONE = 0;

    private record Shape(List<Field> codes, List<Field> parts) {}

    private static final ClassValue<Shape> SHAPES = new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            var shape = new Shape(new ArrayList<>(), new ArrayList<>());
            for (Field field : type.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers())) continue;
                field.setAccessible(true);
                Class<?> held = field.getType();
                if (held == short.class && field.getName().endsWith("rrorCode"))
                    shape.codes().add(field);
                if (Message.class.isAssignableFrom(held) || Iterable.class.isAssignableFrom(held))
                    shape.parts().add(field);
            }
            return shape;
        }
    };

    private ReplyErrors() {}

    static short first(Message reply) {
        if (reply instanceof ProduceResponseData produced) return inProduce(produced);
        if (reply instanceof FetchResponseData fetched) return inFetch(fetched);
        try {
            return inMessage(reply);
        } catch (IllegalAccessException impossible) {
            throw new IllegalStateException("every field was made accessible", impossible);
        }
    }

    private static short inProduce(ProduceResponseData reply) {
        for (var topic : reply.responses()) {
            for (var partition : topic.partitionResponses()) {
                if (partition.errorCode() != NONE) return partition.errorCode();
            }
        }
        return NONE;
    }

    private static short inFetch(FetchResponseData reply) {
        for (var topic : reply.responses()) {
            for (var partition : topic.partitions()) {
                if (partition.errorCode() != NONE) return partition.errorCode();
            }
        }
        return reply.errorCode();
    }

    private static short inMessage(Message message) throws IllegalAccessException {
        Shape shape = SHAPES.get(message.getClass());
        for (Field field : shape.codes()) {
            short code = field.getShort(message);
            if (code != NONE) return code;
        }
        for (Field field : shape.parts()) {
            short code = inPart(field.get(message));
            if (code != NONE) return code;
        }
        return NONE;
    }

    private static short inPart(@Nullable Object part) throws IllegalAccessException {
        if (part instanceof Message message) return inMessage(message);
        if (part instanceof Iterable<?> items) {
            for (Object item : items) {
                if (!(item instanceof Message message)) break;
                short code = inMessage(message);
                if (code != NONE) return code;
            }
        }
        return NONE;
    }
}
