package io.millrace.server.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpLoginTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PLAINTEXT          |                                                                 | false | NONE      | false | false
            SSL                | ssl.client.auth=requested                                       | false | REQUESTED | true  | false
            SSL                | ssl.client.auth=required                                        | true  | REQUESTED | true  | false
            SSL                | ssl.client.auth=required;http.listener=http://localhost:1       | true  | NONE      | false | false
            SSL                | ssl.client.auth=required;listener.name.ssl.ssl.truststore.location=/ca | true | NONE | false | false
            PLAINTEXT          | listener.name.http.ssl.client.auth=required                     | true  | REQUIRED  | true  | false
            PLAINTEXT SASL_SSL |                                                                 | true  | NONE      | false | false
            SASL_SSL           | ssl.client.auth=required                                        | true  | NONE      | false | false
            SASL_SSL           | listener.name.sasl_ssl.ssl.client.auth=required                 | true  | REQUESTED | false | true
            SSL SASL_SSL       | ssl.client.auth=required                                        | true  | NONE      | false | false
            SSL SASL_SSL       | ssl.client.auth=required;listener.name.sasl_ssl.ssl.client.auth=required | true | REQUESTED | false | true
            SASL_SSL SSL       | ssl.client.auth=required                                        | true  | REQUESTED | true  | false
            """)
    void httpAsksForNoLessThanTheKafkaListeners(
            String protocols,
            String lines,
            boolean required,
            ClientCertificates certificates,
            boolean suffices,
            boolean both) {
        Map<String, String> settings = new HashMap<>();
        settings.put("listeners", protocols.replaceAll("(\\w+)", "$1://localhost:0,"));
        settings.put("http.listener", "https://localhost:0");
        if (lines != null) {
            for (String line : lines.split(";", -1)) {
                settings.put(line.substring(0, line.indexOf('=')), line.substring(line.indexOf('=') + 1));
            }
        }

        assertThat(HttpLogin.of(BrokerConfig.of(settings)))
                .isEqualTo(new HttpLogin(required, certificates, suffices, both));
    }

    @Test
    void aPasswordThatNeedsACertificateOnItsListenerIsNoLoginWithoutOne() {
        var config = BrokerConfig.of(Map.of(
                "listeners", "PLAINTEXT://localhost:0,SASL_SSL://localhost:0,SASL_PLAINTEXT://localhost:0",
                "listener.name.sasl_ssl.ssl.client.auth", "required"));

        assertThat(HttpLogin.of(config).secretNeedsCertificate()).isFalse();
        assertThat(HttpLogin.accountListeners(config))
                .extracting(Listener::name)
                .containsExactly("SASL_PLAINTEXT");
    }
}
