package io.millrace.coordinator.acl;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AclsTest {
    private static final List<String> USERS = List.of("User:a", "User:b", Acl.ANY_USER);
    private static final List<String> HOSTS = List.of("*", "127.0.0.1", "127.0.0.2");
    private static final Subject A = new Subject("User:a", InetAddress.getLoopbackAddress());

    /** Names from three letters, so that prefixes nest and share beginnings in every way. */
    @Test
    void theIndexAgreesWithReadingEveryAcl() {
        for (int seed = 0; seed < 100; seed++) {
            var random = new Random(seed);
            Acls index = Acls.NONE;
            List<Acl> all = new ArrayList<>();
            for (int step = 0; step < 100; step++) {
                Acl acl = all.isEmpty() || random.nextInt(3) > 0 ? anyAcl(random) : pick(random, all);
                if (all.remove(acl)) {
                    index = index.minus(acl);
                } else {
                    all.add(acl);
                    index = index.plus(acl).plus(acl);
                }
                String name = anyName(random) + anyName(random).substring(1);
                assertThat(index.operations(A, ResourceType.GROUP, name, 1))
                        .as("seed %d, %s in %s", seed, name, all)
                        .isEqualTo(byReadingAll(all, name));
                assertThat(index.size()).isEqualTo(all.size());
            }
            assertThat(index.stream()).containsExactlyInAnyOrderElementsOf(all);
        }
    }

    @Test
    void aSubnetIsAnAddressAndALengthAndNeverAName() throws UnknownHostException {
        assertThat(Stream.of(
                        "10.0.0.0/33", "256.0.0.0/8", "10.0.0/8", "localhost/8", "cafe/8", "::/129", "10.0.0.0/", "/8"))
                .allMatch(host -> Subnet.parse(host).isEmpty());
        Subnet four = Subnet.parse("192.168.5.1/23").orElseThrow();
        assertThat(four.contains(InetAddress.getByName("192.168.4.0"))).isTrue();
        assertThat(four.contains(InetAddress.getByName("192.168.6.0"))).isFalse();
        Subnet six = Subnet.parse("2001:db8::/32").orElseThrow();
        assertThat(six.contains(InetAddress.getByName("2001:db8:1::1"))).isTrue();
        assertThat(six.contains(InetAddress.getByName("32.1.13.184"))).isFalse();
    }

    private static int byReadingAll(List<Acl> all, String name) {
        List<Acl> covering = all.stream()
                .filter(acl -> acl.pattern().type() == ResourceType.GROUP
                        && acl.pattern().covers(name))
                .toList();
        int allowed = 0;
        int denied = 0;
        for (Acl acl : covering) {
            if (acl.principal().equals("User:b") || !acl.appliesFrom(A.address())) continue;
            if (acl.allows()) allowed |= acl.operation().allowed();
            else denied |= acl.operation().denied();
        }
        return covering.isEmpty() ? 1 : allowed & ~denied;
    }

    private static Acl anyAcl(Random random) {
        var type =
                pick(random, List.of(ResourceType.TOPIC, ResourceType.GROUP, ResourceType.GROUP, ResourceType.CLUSTER));
        var pattern = new ResourcePattern(type, anyName(random), random.nextBoolean());
        return new Acl(
                pattern,
                pick(random, USERS),
                pick(random, HOSTS),
                pick(random, List.of(Operation.values())),
                random.nextInt(4) > 0);
    }

    private static String anyName(Random random) {
        return Stream.generate(() -> pick(random, List.of("a", "b", "*")))
                .limit(random.nextInt(1, 4))
                .collect(Collectors.joining());
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
