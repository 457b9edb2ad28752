package io.millrace.server.config;

import static io.millrace.server.config.BrokerSettings.ADVERTISED_LISTENERS;
import static io.millrace.server.config.BrokerSettings.INTER_BROKER_LISTENER;
import static io.millrace.server.config.BrokerSettings.LISTENERS;
import static io.millrace.server.config.BrokerSettings.PROTOCOL_MAP;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Joins the four settings that describe listeners, leaving out those of Kafka's controllers. */
record Listeners(List<Listener> all, String interBrokerName) {
    private static final String PLAINTEXT = "PLAINTEXT";
    private static final Set<String> PROTOCOLS = Set.of(PLAINTEXT, "SSL", "SASL_PLAINTEXT", "SASL_SSL");
    private static final Set<String> EVERY_INTERFACE = Set.of("", "0.0.0.0", "::");
    private static final Pattern ADDRESS = Pattern.compile("([\\w-]+)://(?:\\[([\\w:.%]+)]|([\\w.-]*)):(\\d{1,5})");

    private record Address(String host, int port) {}

    static Listeners of(SettingValues values, List<String> controllerNames) {
        Map<String, Address> bound = addresses(LISTENERS, values.get(LISTENERS), controllerNames);
        Map<String, Address> advertised = addresses(
                ADVERTISED_LISTENERS, values.find(ADVERTISED_LISTENERS).orElse(List.of()), controllerNames);
        if (bound.isEmpty()) {
            throw new InvalidSetting("listeners names no listener for clients. Add one such as PLAINTEXT://:9092."
                    + " Millrace has no controller nodes: etcd does their job.");
        }
        advertised.keySet().forEach(name -> checkListed(ADVERTISED_LISTENERS, name, bound));
        Map<String, String> protocols = protocols(values.get(PROTOCOL_MAP));
        List<Listener> listeners = new ArrayList<>();
        bound.forEach((name, address) -> {
            checkPlaintext(name, protocols);
            checkPortUnused(address, listeners);
            Address told = toldToClients(name, address, advertised);
            listeners.add(new Listener(name, address.host, address.port, told.host, told.port));
        });
        String interBroker = values.find(INTER_BROKER_LISTENER)
                .map(name -> name.toUpperCase(Locale.ROOT))
                .orElse(
                        bound.containsKey(PLAINTEXT)
                                ? PLAINTEXT
                                : listeners.get(0).name());
        checkListed(INTER_BROKER_LISTENER, interBroker, bound);
        return new Listeners(List.copyOf(listeners), interBroker);
    }

    private static Map<String, Address> addresses(Setting<?> setting, List<String> items, List<String> leftOut) {
        Map<String, Address> addresses = new LinkedHashMap<>();
        for (String item : items) {
            Matcher parts = ADDRESS.matcher(item);
            if (!parts.matches() || Integer.parseInt(parts.group(4)) > 65535) {
                throw setting.invalid(
                        item, "Write NAME://host:port, such as PLAINTEXT://localhost:9092, with a port up to 65535.");
            }
            String name = parts.group(1).toUpperCase(Locale.ROOT);
            var address = new Address(parts.group(parts.group(2) == null ? 3 : 2), Integer.parseInt(parts.group(4)));
            if (addresses.put(name, address) != null) {
                throw setting.invalid(item, "The name " + name + " is used twice; each listener needs its own.");
            }
        }
        leftOut.forEach(addresses::remove);
        return addresses;
    }

    private static Map<String, String> protocols(List<String> items) {
        Map<String, String> protocols = new HashMap<>();
        PROTOCOLS.forEach(protocol -> protocols.put(protocol, protocol));
        for (String item : items) {
            String[] pair = item.toUpperCase(Locale.ROOT).split("\\s*:\\s*", -1);
            if (pair.length != 2 || !PROTOCOLS.contains(pair[1])) {
                throw PROTOCOL_MAP.invalid(item, "Write NAME:PROTOCOL, such as INTERNAL:PLAINTEXT.");
            }
            protocols.put(pair[0], pair[1]);
        }
        return protocols;
    }

    private static void checkListed(Setting<?> setting, String name, Map<String, Address> bound) {
        if (!bound.containsKey(name)) {
            throw new InvalidSetting(setting.name() + " names " + name + ", but listeners has only "
                    + String.join(", ", bound.keySet()) + ".");
        }
    }

    private static void checkPlaintext(String name, Map<String, String> protocols) {
        String protocol = protocols.get(name);
        if (protocol == null) {
            throw new InvalidSetting("The listener " + name + " has no protocol. Add " + name + ":PLAINTEXT to "
                    + PROTOCOL_MAP.name() + ".");
        }
        if (!protocol.equals(PLAINTEXT)) {
            throw new InvalidSetting("The listener " + name + " in listeners asks for " + protocol
                    + ", which Millrace does not enforce. Use PLAINTEXT, on a network you trust.");
        }
    }

    private static void checkPortUnused(Address address, List<Listener> others) {
        for (Listener other : others) {
            if (address.port != 0 && address.port == other.bindPort() && address.host.equals(other.bindHost())) {
                throw new InvalidSetting(
                        "listeners uses port " + address.port + " twice; each listener needs its own.");
            }
        }
    }

    private static Address toldToClients(String name, Address bound, Map<String, Address> advertised) {
        Address address = advertised.getOrDefault(name, bound);
        if (!EVERY_INTERFACE.contains(address.host)) {
            return address;
        }
        if (advertised.containsKey(name) && !address.host.isEmpty()) {
            throw ADVERTISED_LISTENERS.invalid(
                    address.host, "Clients cannot connect to that; give a name or address that they can reach.");
        }
        try {
            return new Address(InetAddress.getLocalHost().getCanonicalHostName(), address.port);
        } catch (UnknownHostException e) {
            throw new InvalidSetting("This machine's name does not resolve, so set advertised.listeners to an address"
                    + " of " + name + " that clients can reach.");
        }
    }
}
