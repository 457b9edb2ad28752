package io.millrace.compat.sasl;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.compat.harness.RawClient;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;

/** The steps of a login, one at a time. */
final class RawLogin {
    private RawLogin() {}

    static SaslHandshakeResponseData handshake(RawClient client, String mechanism, int version) {
        return client.call(
                new SaslHandshakeRequestData().setMechanism(mechanism), version, SaslHandshakeResponseData.class);
    }

    static SaslAuthenticateResponseData authenticate(RawClient client, String token) {
        return client.call(
                new SaslAuthenticateRequestData().setAuthBytes(token.getBytes(UTF_8)),
                2,
                SaslAuthenticateResponseData.class);
    }

    static SaslAuthenticateResponseData open(RawClient client, String mechanism, String token) {
        handshake(client, mechanism, 1);
        return authenticate(client, token);
    }

    static void sendBare(RawClient client, String token) {
        byte[] bytes = token.getBytes(UTF_8);
        client.write(ByteBuffer.allocate(Integer.BYTES + bytes.length)
                .putInt(bytes.length)
                .put(bytes)
                .array());
    }

    static String bearer(String token) {
        return "n,,\1auth=Bearer " + token + "\1\1";
    }

    static String textOf(SaslAuthenticateResponseData reply) {
        return new String(reply.authBytes(), UTF_8);
    }
}
