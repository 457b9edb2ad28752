package io.millrace.coordinator.acl;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An ACL's host in CIDR notation, such as {@code 10.0.0.0/8} or {@code 2001:db8::/32}. */
public record Subnet(InetAddress network, int prefixBits) {
    private static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)";
    private static final Pattern CIDR =
            Pattern.compile("(?:(" + OCTET + "(?:\\." + OCTET + "){3})|([\\p{XDigit}:]+))/(\\d{1,3})");

    public static boolean isMeantBy(String host) {
        return host.contains("/");
    }

    public static Optional<Subnet> parse(String host) {
        Matcher cidr = CIDR.matcher(host);
        if (!cidr.matches()) return Optional.empty();
        try {
            // In brackets, text is an IPv6 address or an error, and never a name to look up.
            var network = InetAddress.getByName(cidr.group(1) != null ? cidr.group(1) : "[" + cidr.group(2) + "]");
            int prefixBits = Integer.parseInt(cidr.group(3));
            return prefixBits <= bitsOf(network) ? Optional.of(new Subnet(network, prefixBits)) : Optional.empty();
        } catch (UnknownHostException malformed) {
            return Optional.empty();
        }
    }

    boolean contains(InetAddress address) {
        return bitsOf(address) == bitsOf(network) && prefixOf(address).equals(prefixOf(network));
    }

    private BigInteger prefixOf(InetAddress address) {
        return new BigInteger(1, address.getAddress()).shiftRight(bitsOf(address) - prefixBits);
    }

    private static int bitsOf(InetAddress address) {
        return address.getAddress().length * Byte.SIZE;
    }
}
