package io.millrace.coordinator.acl;

import java.net.InetAddress;

/**
 * One rule.
 *
 * @param principal such as {@code User:alice}, or {@link #ANY_USER}
 * @param host a client's address as Java prints it, a {@link Subnet}, or {@link #ANY_HOST}
 */
public record Acl(ResourcePattern pattern, String principal, String host, Operation operation, boolean allows) {
    public static final String ANY_USER = "User:*";
    public static final String ANY_HOST = "*";

    boolean appliesFrom(InetAddress address) {
        if (Subnet.isMeantBy(host))
            return Subnet.parse(host).filter(subnet -> subnet.contains(address)).isPresent();
        return host.equals(ANY_HOST) || host.equals(address.getHostAddress());
    }
}
