package io.millrace.server.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.EncryptionMethod;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWEAlgorithm;
import com.nimbusds.jose.JWEDecrypter;
import com.nimbusds.jose.JWEEncrypter;
import com.nimbusds.jose.JWEHeader;
import com.nimbusds.jose.JWEObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.DirectDecrypter;
import com.nimbusds.jose.crypto.DirectEncrypter;
import com.nimbusds.jose.crypto.ECDHDecrypter;
import com.nimbusds.jose.crypto.ECDHEncrypter;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.gen.OctetSequenceKeyGenerator;
import com.nimbusds.jose.util.JSONObjectUtils;
import io.millrace.coordinator.metadata.record.LinkSecret;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.storage.datadir.NoteFile;
import java.io.IOException;
import java.text.ParseException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts links' source settings for the metadata store. Each broker has a key pair in its data directory, which no
 * metadata backup includes. A broker that cannot read a secret adds its public key to it, and one that can then gives it
 * the secret's key. So there is no key to configure. Its instance methods block.
 */
public final class LinkSecrets {
    private static final String WANTED = "";

    private final NoteFile file;
    private @Nullable ECKey keyPair;

    public LinkSecrets(NoteFile file) {
        this.file = file;
    }

    LinkSecret encrypt(Map<String, String> settings) {
        return unchecked(() -> {
            var key = new OctetSequenceKeyGenerator(256).generate().toByteArray();
            String ciphertext = encrypt(
                    new Payload(new HashMap<String, Object>(settings)), JWEAlgorithm.DIR, new DirectEncrypter(key));
            return new LinkSecret(ciphertext, Map.of(publicKey(), wrap(key, publicKey())));
        });
    }

    /** Empty until this broker has been given the key. */
    Optional<Map<String, String>> decrypt(LinkSecret secret) {
        return unchecked(() -> {
            byte[] key = keyOf(secret);
            if (key == null) return Optional.empty();
            Map<String, String> settings = new HashMap<>();
            decrypt(secret.ciphertext(), new DirectDecrypter(key))
                    .toJSONObject()
                    .forEach((name, value) -> settings.put(name, value.toString()));
            return Optional.of(settings);
        });
    }

    /** Whether some broker has asked for the secret's key, and waits for it. */
    static boolean isKeyWanted(@Nullable LinkSecret secret) {
        return secret != null && secret.wrappedKeys().containsValue(WANTED);
    }

    /** The secret with this broker's request for its key, or with that key for every broker that has asked. */
    LinkSecret shared(LinkSecret secret) {
        return unchecked(() -> {
            Map<String, String> wrapped = new TreeMap<>(secret.wrappedKeys());
            byte[] key = keyOf(secret);
            if (key == null) wrapped.put(publicKey(), WANTED);
            for (var broker : wrapped.entrySet()) {
                if (key != null && broker.getValue().equals(WANTED)) broker.setValue(wrap(key, broker.getKey()));
            }
            return new LinkSecret(secret.ciphertext(), wrapped);
        });
    }

    private byte @Nullable [] keyOf(LinkSecret secret) throws IOException, JOSEException, ParseException {
        String wrapped = secret.wrappedKeys().getOrDefault(publicKey(), WANTED);
        return wrapped.equals(WANTED)
                ? null
                : decrypt(wrapped, new ECDHDecrypter(keyPair())).toBytes();
    }

    private static String wrap(byte[] key, String publicKey) throws JOSEException, ParseException {
        return encrypt(new Payload(key), JWEAlgorithm.ECDH_ES, new ECDHEncrypter(ECKey.parse(publicKey)));
    }

    private static String encrypt(Payload content, JWEAlgorithm algorithm, JWEEncrypter encrypter)
            throws JOSEException {
        var message = new JWEObject(new JWEHeader(algorithm, EncryptionMethod.A256GCM), content);
        message.encrypt(encrypter);
        return message.serialize();
    }

    private static Payload decrypt(String ciphertext, JWEDecrypter decrypter) throws JOSEException, ParseException {
        JWEObject message = JWEObject.parse(ciphertext);
        message.decrypt(decrypter);
        return message.getPayload();
    }

    /** With its fields in order, so that the text is the same in every run. */
    private String publicKey() throws IOException, JOSEException, ParseException {
        return JSONObjectUtils.toJSONString(
                new TreeMap<>(keyPair().toPublicJWK().toJSONObject()));
    }

    private synchronized ECKey keyPair() throws IOException, JOSEException, ParseException {
        if (keyPair != null) return keyPair;
        Optional<String> stored = file.read(content -> UTF_8.decode(content).toString());
        ECKey pair = stored.isPresent() ? ECKey.parse(stored.get()) : new ECKeyGenerator(Curve.P_256).generate();
        if (stored.isEmpty())
            file.writeForOwnerOnly(out -> out.write(pair.toJSONString().getBytes(UTF_8)));
        keyPair = pair;
        return pair;
    }

    private interface Work<T> {
        T run() throws IOException, JOSEException, ParseException;
    }

    private <T> T unchecked(Work<T> work) {
        try {
            return work.run();
        } catch (IOException | JOSEException | ParseException failure) {
            throw new ClientException(
                    Kind.INTERNAL,
                    "link_key_unusable",
                    null,
                    "The link's source settings cannot be encrypted or decrypted with " + file.path() + ": " + failure
                            + ".");
        }
    }
}
