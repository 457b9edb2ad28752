package io.millrace.compat.limits;

import java.util.List;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntityData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntryData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.OpData;

/** The parts of an AlterClientQuotas request. A null name is the default. */
public final class QuotaRequests {
    private QuotaRequests() {}

    public static AlterClientQuotasRequestData alter(List<EntityData> entity, OpData... changes) {
        return new AlterClientQuotasRequestData()
                .setEntries(List.of(new EntryData().setEntity(entity).setOps(List.of(changes))));
    }

    public static EntityData clientId(String name) {
        return part("client-id", name);
    }

    static EntityData part(String type, String name) {
        return new EntityData().setEntityType(type).setEntityName(name);
    }

    public static OpData set(String key, double value) {
        return new OpData().setKey(key).setValue(value);
    }

    static OpData remove(String key) {
        return new OpData().setKey(key).setRemove(true);
    }
}
