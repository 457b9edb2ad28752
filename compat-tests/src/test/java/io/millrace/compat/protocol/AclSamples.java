package io.millrace.compat.protocol;

import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData.AclCreation;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData.DeleteAclsFilter;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** The ACL APIs' share of {@link SampleRequests}. They are about a user that no test is. */
final class AclSamples {
    private static final byte ANY = 1;
    private static final byte TOPIC = 2;
    private static final byte READ = 3;
    private static final byte ALLOW = 3;
    private static final String USER = "User:sample";

    private AclSamples() {}

    static void addTo(Map<ApiKeys, IntFunction<ApiMessage>> samples) {
        var acl = new AclCreation()
                .setResourceType(TOPIC)
                .setResourceName("sample")
                .setPrincipal(USER)
                .setHost("*")
                .setOperation(READ)
                .setPermissionType(ALLOW);
        var filter = new DeleteAclsFilter()
                .setResourceTypeFilter(ANY)
                .setResourceNameFilter(null)
                .setPrincipalFilter(USER)
                .setHostFilter(null)
                .setOperation(ANY)
                .setPermissionType(ANY);
        samples.put(ApiKeys.CREATE_ACLS, version -> new CreateAclsRequestData().setCreations(List.of(acl)));
        samples.put(ApiKeys.DELETE_ACLS, version -> new DeleteAclsRequestData().setFilters(List.of(filter)));
        samples.put(
                ApiKeys.DESCRIBE_ACLS,
                version -> new DescribeAclsRequestData()
                        .setResourceTypeFilter(ANY)
                        .setResourceNameFilter(null)
                        .setPrincipalFilter(null)
                        .setHostFilter(null)
                        .setOperation(ANY)
                        .setPermissionType(ANY));
    }
}
