package io.millrace.compat.differential;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.protocol.SampleRequests;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.Struct;

/** One of the two brokers, taken through a sequence of steps. */
final class Side {
    private static final Set<Errors> NOT_YET = Set.of(
            Errors.COORDINATOR_LOAD_IN_PROGRESS,
            Errors.COORDINATOR_NOT_AVAILABLE,
            Errors.NOT_COORDINATOR,
            Errors.CONCURRENT_TRANSACTIONS);

    /** A request that is valid, or has one field made wrong, which the seed picks. */
    record Step(ApiKeys api, short version, boolean valid, long seed) {}

    /** A reply's fields, and which request it answers. */
    record Answer(String request, SortedMap<String, String> fields) {}

    private final Broker broker;
    private final SampleRequests samples;

    Side(Cluster cluster) {
        broker = cluster.broker(1);
        samples = new SampleRequests(broker, cluster.clients());
    }

    Answer take(Step step) {
        ApiKeys api = step.api();
        short version = step.version();
        Struct request = Structs.of(samples.of(api, version), version, api.messageType.requestSchemas());
        String label = api.name + " v" + version;
        var faults = Faults.in(request);
        // A share fetch makes its group here, and does not in Kafka.
        if (api == ApiKeys.SHARE_FETCH) faults.removeIf(fault -> fault.field().equals("group_id"));
        if (!step.valid() && !faults.isEmpty()) {
            var fault = faults.get(new Random(step.seed()).nextInt(faults.size()));
            fault.apply();
            label += " with a wrong " + fault.field();
        }
        var fields = new Fields();
        // Numbers the request's ids, which the reply must then repeat.
        fields.of(request);
        ApiMessage message = Structs.toRequest(request, api, version);
        try (var client = broker.connect()) {
            Struct reply = eventually()
                    .until(
                            () -> Structs.of(
                                    client.call(message, version, ApiMessage.class),
                                    version,
                                    api.messageType.responseSchemas()),
                            Side::isSettled);
            // Kafka names a partition without records only if its state has loaded by then.
            if (api == ApiKeys.SHARE_FETCH && errorsIn(reply).stream().allMatch(Errors.NONE::equals))
                reply.set("responses", new Object[0]);
            return new Answer(label, fields.of(reply));
        }
    }

    /** Whether a reply is more than a request to ask again. */
    static boolean isSettled(Struct reply) {
        return errorsIn(reply).stream().noneMatch(NOT_YET::contains);
    }

    private static List<Errors> errorsIn(Struct reply) {
        var errors = new ArrayList<Errors>();
        Structs.walk(reply, (owner, field) -> {
            if (field.endsWith("error_code")) {
                errors.add(Errors.forCode(owner.getShort(field)));
            }
        });
        return errors;
    }
}
