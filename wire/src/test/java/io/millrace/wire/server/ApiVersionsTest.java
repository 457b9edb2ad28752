package io.millrace.wire.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ApiVersionsTest {
    private final Handlers handlers = new Handlers();

    @AutoClose
    private final EmbeddedClient client = new EmbeddedClient(handlers);

    private final ApiVersionsRequestData request =
            new ApiVersionsRequestData().setClientSoftwareName("some-client").setClientSoftwareVersion("1.0");

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5})
    void advertisesTheTableWithProduceFromV0(int version) {
        assertThat(ranges(ask(version)))
                .containsExactly("0: 0-13", "1: 4-18", "3: 0-12", "17: 0-1", "18: 0-5", "36: 0-2");
    }

    @Test
    void aVersionFromTheFutureIsAnsweredAsV0AndTheConnectionStaysOpen() {
        client.send(Messages.frame(Messages.header(ApiKeys.API_VERSIONS, 99, 1, "tester"), Messages.random(20)));
        var reply = Messages.decode(client.replies().get(0), new ApiVersionsResponseData(), 0);
        assertThat(reply.errorCode()).isEqualTo(Errors.UNSUPPORTED_VERSION.code());
        assertThat(ranges(reply)).containsExactly("18: 0-5");
        assertThat(ask(5).errorCode()).isZero();
    }

    @Test
    void featuresThatStartAtZeroAreHiddenBeforeV4() {
        assertThat(ask(3).supportedFeatures()).map(key -> key.name()).containsExactly("metadata.version");
        assertThat(ask(4).supportedFeatures()).hasSize(3);
        assertThat(ask(4).finalizedFeatures())
                .map(key -> key.name() + "=" + key.maxVersionLevel())
                .containsExactly("metadata.version=30", "transaction.version=2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-a", "a.", "a b", "a_b", "é"})
    void refusesAnInvalidSoftwareName(String name) {
        request.setClientSoftwareName(name);
        assertThat(ask(3).errorCode()).isEqualTo(Errors.INVALID_REQUEST.code());
    }

    @ParameterizedTest
    @CsvSource({
        "the-cluster, 7, NONE",
        "the-cluster, 8, REBOOTSTRAP_REQUIRED",
        "another, 7, REBOOTSTRAP_REQUIRED",
        "the-cluster, -1, INVALID_REQUEST",
        ", 7, INVALID_REQUEST"
    })
    void checksTheBrokerThatTheClientMeantToReach(String clusterId, int nodeId, Errors expected) {
        request.setClusterId(clusterId).setNodeId(nodeId);
        assertThat(ask(5).errorCode()).isEqualTo(expected.code());
    }

    @Test
    void aTableRefusesARepeatedApiAndVersionsThatCannotBeRead() {
        var fetch = handlers.api(ApiKeys.FETCH, 4, 18);
        assertThatIllegalArgumentException().isThrownBy(() -> new ApiTable(List.of(fetch, fetch)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ApiTable(List.of(handlers.api(ApiKeys.FETCH, 0, 18))));
    }

    private ApiVersionsResponseData ask(int version) {
        client.send(Messages.request(1, request, version));
        return Messages.decode(client.replies().get(0), new ApiVersionsResponseData(), version);
    }

    private static List<String> ranges(ApiVersionsResponseData reply) {
        return reply.apiKeys().stream()
                .map(api -> api.apiKey() + ": " + api.minVersion() + "-" + api.maxVersion())
                .toList();
    }
}
