package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** A user, an ACL and a quota, which every fixture after the first holds. */
record Rules(Admin admin) {
    private static final ScramCredentialInfo CREDENTIAL = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
    private static final ClientQuotaEntity ALICE = new ClientQuotaEntity(Map.of(ClientQuotaEntity.USER, "alice"));
    private static final AclBinding ACL = new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, "pay", PatternType.PREFIXED),
            new AccessControlEntry("User:alice", "*", AclOperation.READ, AclPermissionType.ALLOW));

    void write() {
        get(admin.alterUserScramCredentials(
                        List.of(new UserScramCredentialUpsertion("alice", CREDENTIAL, "alice-secret")))
                .all());
        get(admin.createAcls(List.of(ACL)).all());
        var rate = new ClientQuotaAlteration.Op("producer_byte_rate", 1e6);
        get(admin.alterClientQuotas(List.of(new ClientQuotaAlteration(ALICE, List.of(rate))))
                .all());
    }

    void check() {
        assertThat(get(admin.describeUserScramCredentials().description("alice"))
                        .credentialInfos())
                .containsExactly(CREDENTIAL);
        assertThat(get(admin.describeAcls(AclBindingFilter.ANY).values())).containsExactly(ACL);
        assertThat(get(admin.describeClientQuotas(ClientQuotaFilter.all()).entities()))
                .isEqualTo(Map.of(ALICE, Map.of("producer_byte_rate", 1e6)));
    }
}
