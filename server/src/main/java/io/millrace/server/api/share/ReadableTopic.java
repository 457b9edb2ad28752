package io.millrace.server.api.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.server.security.access.Access;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;

/** The id of a topic that exists and that the user may read, or else the error. */
record ReadableTopic(Uuid id, Errors error) {
    static ReadableTopic find(String name, MetadataImage image, Access access) {
        Errors denial = access.check(Operation.READ, ResourceType.TOPIC, name);
        if (denial != Errors.NONE) return new ReadableTopic(Uuid.ZERO_UUID, denial);
        return image.topic(name)
                .map(topic -> new ReadableTopic(topic.id(), Errors.NONE))
                .orElse(new ReadableTopic(Uuid.ZERO_UUID, Errors.UNKNOWN_TOPIC_OR_PARTITION));
    }
}
