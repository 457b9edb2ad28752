package io.millrace.compat.acl;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * Brokers with an authorizer. Whoever comes in plain text is a super user, so the harness works as ever, and users come
 * with certificates to a second listener.
 */
final class Secured implements AutoCloseable {
    static final String LISTENER = "USERS";

    private static final Pattern ERROR = Pattern.compile("\\b(?:errorCode|partitionErrorCode)=(-?[1-9]\\d*)");

    private final Authority authority = new Authority();
    final Cluster cluster;

    Secured(Cluster.Builder plan) {
        cluster = plan.set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
                .set("super.users", "User:ANONYMOUS")
                .set("ssl.client.auth", "required")
                .configure(
                        broker -> authority.issue("CN=broker").settings().forEach(broker.listen(LISTENER, "SSL")::set))
                .start();
    }

    /** The errors at any depth of a reply, without NONE. */
    static Set<Errors> errorsIn(ApiMessage reply) {
        return ERROR.matcher(reply.toString())
                .results()
                .map(code -> Errors.forCode(Short.parseShort(code.group(1))))
                .collect(Collectors.toSet());
    }

    Clients root() {
        return cluster.clients();
    }

    Broker broker() {
        return cluster.broker(1);
    }

    Topic topic(String name) {
        return root().createTopic(new NewTopic(name, 1, (short) -1));
    }

    /** A new user, once every broker knows of these ACLs. */
    User user(Rule... rules) {
        var user = new User("CN=" + uniqueName("user"));
        user.grant(rules);
        return user;
    }

    @Override
    public void close() {
        cluster.close();
    }

    final class User {
        final String principal;
        private final Authority.Issued certificate;

        private User(String subject) {
            principal = "User:" + subject;
            certificate = authority.issue(subject);
        }

        void grant(Rule... rules) {
            int before = aclsOn(broker());
            get(root().admin()
                    .createAcls(Stream.of(rules).map(rule -> rule.of(principal)).toList())
                    .all());
            awaitAcls(before + rules.length);
        }

        void revoke(Rule rule) {
            int before = aclsOn(broker());
            get(root().admin()
                    .deleteAcls(List.of(rule.of(principal).toFilter()))
                    .all());
            awaitAcls(before - 1);
        }

        RawClient connect() {
            return new RawClient(certificate.sslContext().getSocketFactory(), broker().port(LISTENER));
        }

        <R extends ApiMessage> R call(ApiMessage request, int version, Class<R> replyType) {
            try (var client = connect()) {
                return client.call(request, version, replyType);
            }
        }

        Set<Errors> errorsOf(ApiMessage request, int version) {
            return errorsIn(call(request, version, ApiMessage.class));
        }

        /** For a Java client. */
        Map<String, Object> settings(Map<String, ?> more) {
            Map<String, Object> settings = new HashMap<>(certificate.settings());
            settings.put("security.protocol", "SSL");
            settings.put("bootstrap.servers", broker().address(LISTENER));
            settings.putAll(more);
            return settings;
        }

        private void awaitAcls(int count) {
            cluster.brokers().forEach(broker -> eventually().until(() -> aclsOn(broker) == count));
        }

        private int aclsOn(Broker broker) {
            byte any = 1;
            var request = new DescribeAclsRequestData()
                    .setResourceTypeFilter(any)
                    .setResourceNameFilter(null)
                    .setPatternTypeFilter(any)
                    .setPrincipalFilter(principal)
                    .setHostFilter(null)
                    .setOperation(any)
                    .setPermissionType(any);
            try (var client = broker.connect()) {
                return client.call(request, 3, DescribeAclsResponseData.class).resources().stream()
                        .mapToInt(resource -> resource.acls().size())
                        .sum();
            }
        }
    }
}
