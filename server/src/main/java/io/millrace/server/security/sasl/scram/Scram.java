package io.millrace.server.security.sasl.scram;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.metadata.record.ScramUser.Credential;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The two SCRAM mechanisms, and their arithmetic under the names that RFC 5802 gives it. */
public enum Scram {
    SHA_256(1, "SHA-256", "HmacSHA256", 32),
    SHA_512(2, "SHA-512", "HmacSHA512", 64);

    public static final int MIN_ITERATIONS = 4096;
    public static final int MAX_ITERATIONS = 16384;

    private static final int RANDOM_BITS = 130;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final int id;
    private final String hashName;
    private final String macName;
    private final int keyBytes;

    Scram(int id, String hashName, String macName, int keyBytes) {
        this.id = id;
        this.hashName = hashName;
        this.macName = macName;
        this.keyBytes = keyBytes;
    }

    public static Optional<Scram> withId(int id) {
        return Arrays.stream(values()).filter(scram -> scram.id == id).findFirst();
    }

    /** Its number in requests and in the store. */
    public int id() {
        return id;
    }

    public int keyBytes() {
        return keyBytes;
    }

    public String wireName() {
        return "SCRAM-" + hashName;
    }

    /** A credential with a new salt. Takes milliseconds. */
    public Credential credential(String password) {
        byte[] salt = randomText().getBytes(UTF_8);
        return credential(saltedPassword(password, salt, MIN_ITERATIONS), salt, MIN_ITERATIONS);
    }

    public Credential credential(byte[] saltedPassword, byte[] salt, int iterations) {
        return new Credential(
                id,
                iterations,
                encode(salt),
                encode(hash(clientKey(saltedPassword))),
                encode(serverKey(saltedPassword)));
    }

    /** Takes milliseconds. Like Kafka's clients, this hashes the password as typed, without SASLprep. */
    public byte[] saltedPassword(String password, byte[] salt, int iterations) {
        Mac mac = mac(password.getBytes(UTF_8));
        mac.update(salt);
        byte[] round = mac.doFinal(new byte[] {0, 0, 0, 1});
        byte[] sum = round;
        for (int i = 1; i < iterations; i++) {
            round = mac.doFinal(round);
            sum = xor(sum, round);
        }
        return sum;
    }

    byte[] clientKey(byte[] saltedPassword) {
        return hmac(saltedPassword, "Client Key");
    }

    byte[] serverKey(byte[] saltedPassword) {
        return hmac(saltedPassword, "Server Key");
    }

    /** In constant time. */
    boolean isClientKeyOf(Credential credential, byte[] clientKey) {
        return MessageDigest.isEqual(hash(clientKey), decode(credential.storedKey()));
    }

    byte[] hmac(byte[] key, String text) {
        return mac(key).doFinal(text.getBytes(UTF_8));
    }

    byte[] hash(byte[] bytes) {
        try {
            return MessageDigest.getInstance(hashName).digest(bytes);
        } catch (GeneralSecurityException missing) {
            throw new IllegalStateException(missing);
        }
    }

    private Mac mac(byte[] key) {
        try {
            Mac mac = Mac.getInstance(macName);
            mac.init(new SecretKeySpec(key, macName));
            return mac;
        } catch (GeneralSecurityException missing) {
            throw new IllegalStateException(missing);
        }
    }

    static byte[] xor(byte[] one, byte[] other) {
        byte[] sum = new byte[one.length];
        for (int i = 0; i < sum.length; i++) sum[i] = (byte) (one[i] ^ other[i]);
        return sum;
    }

    /** For nonces, salts and secrets. */
    public static String randomText() {
        byte[] bytes = new byte[SHA_256.keyBytes];
        RANDOM.nextBytes(bytes);
        return textOf(bytes);
    }

    /** In the shape of the salts that Kafka's admin client makes, so that a decoy does not stand out among them. */
    static String textOf(byte[] bytes) {
        return new BigInteger(1, bytes)
                .shiftRight(bytes.length * Byte.SIZE - RANDOM_BITS)
                .toString(Character.MAX_RADIX);
    }

    static String encode(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    static byte[] decode(String base64) {
        return Base64.getDecoder().decode(base64);
    }
}
