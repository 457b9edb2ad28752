package io.millrace.compat.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.util.Locale;

/** Checks exchanges against an OpenAPI document. A field that the document does not name counts as a mismatch. */
record OpenApi(JsonNode document) {
    private static final String SCHEMA = "/content/application~1json/schema";

    void check(String method, String target, byte[] body, Http.Reply reply) {
        if (reply.status() >= 400) {
            match(document.at("/components/responses/Refusal" + SCHEMA), reply.json(), target);
            return;
        }
        URI uri = URI.create(target);
        JsonNode operation = document.get("paths")
                .propertyStream()
                .filter(path -> uri.getRawPath().matches(path.getKey().replaceAll("\\{\\w+}", "[^/]+")))
                .findFirst()
                .orElseThrow()
                .getValue()
                .required(method.toLowerCase(Locale.ROOT));
        match(operation.requiredAt("/responses/" + reply.status() + SCHEMA), reply.json(), target);
        if (body.length > 0) {
            match(
                    operation.requiredAt("/requestBody" + SCHEMA),
                    Http.parse(new String(body, UTF_8).replace("\uFEFF", "")),
                    target + " body");
        }
        if (uri.getRawQuery() != null) {
            assertThat(Http.each(operation.path("parameters"), "name"))
                    .contains(uri.getRawQuery().replaceAll("=[^&]*", "").split("&"));
        }
    }

    private void match(JsonNode reference, JsonNode value, String where) {
        JsonNode schema = reference.has("$ref")
                ? document.requiredAt(reference.get("$ref").asText().substring(1))
                : reference;
        if (schema.has("type")) {
            String type = value.isIntegralNumber()
                    ? "integer"
                    : value.getNodeType().name().toLowerCase(Locale.ROOT);
            assertThat(schema.get("type").toString().replace("number", "number integer"))
                    .as(where)
                    .contains(type);
        }
        if (value.isNull() && schema.has("properties")) return;
        if (schema.has("enum")) assertThat(schema.get("enum")).as(where).contains(value);
        if (schema.has("items")) value.forEach(item -> match(schema.get("items"), item, where + "[]"));
        schema.path("required")
                .forEach(name -> assertThat(value.has(name.asText()))
                        .as("%s has %s", where, name)
                        .isTrue());
        if (!schema.has("properties") && !schema.has("additionalProperties")) return;
        value.forEachEntry((name, field) -> {
            JsonNode fieldSchema =
                    schema.has("properties") ? schema.get("properties").get(name) : schema.get("additionalProperties");
            assertThat(fieldSchema).as("the schema of %s.%s", where, name).isNotNull();
            match(fieldSchema, field, where + "." + name);
        });
    }
}
