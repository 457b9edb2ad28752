package io.millrace.coordinator.group.model;

/**
 * Who sent a request, and in which version of its API.
 *
 * @param host as tools show it, such as {@code /127.0.0.1}
 */
public record Caller(String clientId, String host, int version) {
    public Caller {
        clientId = Names.fits(clientId) ? clientId : clientId.substring(0, Names.MAX_LENGTH);
    }
}
