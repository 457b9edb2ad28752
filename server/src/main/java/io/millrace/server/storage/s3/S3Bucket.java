package io.millrace.server.storage.s3;

import io.millrace.log.bucket.Bucket;
import io.millrace.log.bucket.MissingObject;
import io.millrace.server.config.S3Location;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** A prefix in a bucket on S3, or on a store that speaks its protocol. The SDK is loaded by the first request. */
public final class S3Bucket implements Bucket {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(20);

    /** An upload that is slower than this is given up, and tried again. */
    private static final long SLOWEST_BYTES_PER_SECOND = 1 << 20;

    private static final int MAX_KEYS_PER_PAGE = 1000;
    private static final int RANGE_NOT_SATISFIABLE = 416;

    private interface Call<T> {
        T run(S3Client client) throws IOException;
    }

    private final S3Location location;
    private @Nullable S3Client client;

    private S3Bucket(S3Location location) {
        this.location = location;
    }

    public static Bucket at(S3Location location) {
        return new S3Bucket(location);
    }

    /** One request, which the store checks against the body's MD5. */
    @Override
    public void put(String key, Body body) throws IOException {
        String md5 = md5Of(body);
        // The socket's timeout does not end a write that has stalled.
        var timeout = AwsRequestOverrideConfiguration.builder()
                .apiCallTimeout(REQUEST_TIMEOUT.plusSeconds(body.sizeBytes() / SLOWEST_BYTES_PER_SECOND))
                .build();
        RequestBody content = RequestBody.fromContentProvider(
                () -> UninterruptedInput.of(body), body.sizeBytes(), "application/octet-stream");
        call(
                "write to",
                s3 -> s3.putObject(
                        request -> request.bucket(location.bucket())
                                .key(location.prefix() + key)
                                .contentMD5(md5)
                                .overrideConfiguration(timeout),
                        content));
    }

    @Override
    public ByteBuffer get(String key) throws IOException {
        return call("read from", s3 -> {
            try (ResponseInputStream<GetObjectResponse> in = open(s3, key, null)) {
                return ByteBuffer.wrap(in.readAllBytes());
            }
        });
    }

    @Override
    public ByteBuffer get(String key, long position, int length) throws IOException {
        return call("read from", s3 -> {
            try (ResponseInputStream<GetObjectResponse> in =
                    open(s3, key, "bytes=" + position + "-" + (position + length - 1))) {
                byte[] bytes = new byte[length];
                return ByteBuffer.wrap(bytes, 0, in.readNBytes(bytes, 0, length));
            } catch (S3Exception failure) {
                if (failure.statusCode() == RANGE_NOT_SATISFIABLE) return ByteBuffer.allocate(0);
                throw failure;
            }
        });
    }

    @Override
    public List<String> list(String prefix, int limit) throws IOException {
        return call(
                "list",
                s3 -> s3
                        .listObjectsV2Paginator(request -> request.bucket(location.bucket())
                                .prefix(location.prefix() + prefix)
                                .maxKeys(Math.min(limit, MAX_KEYS_PER_PAGE)))
                        .contents()
                        .stream()
                        .limit(limit)
                        .map(object -> object.key().substring(location.prefix().length()))
                        .toList());
    }

    @Override
    public void delete(String key) throws IOException {
        call(
                "delete from",
                s3 -> s3.deleteObject(
                        request -> request.bucket(location.bucket()).key(location.prefix() + key)));
    }

    @Override
    public String toString() {
        return "s3://" + location.bucket() + "/" + location.prefix();
    }

    private ResponseInputStream<GetObjectResponse> open(S3Client s3, String key, @Nullable String range)
            throws MissingObject {
        try {
            return s3.getObject(GetObjectRequest.builder()
                    .bucket(location.bucket())
                    .key(location.prefix() + key)
                    .range(range)
                    .build());
        } catch (NoSuchKeyException missing) {
            throw new MissingObject(this, key);
        }
    }

    private <T> T call(String action, Call<T> call) throws IOException {
        try {
            return call.run(client());
        } catch (MissingObject missing) {
            throw missing;
        } catch (S3Exception refusal) {
            throw new IOException("Cannot " + action + " " + this + ": " + explain(refusal), refusal);
        } catch (SdkException | IOException | UncheckedIOException failure) {
            throw new IOException("Cannot " + action + " " + this + ": " + explain(failure), failure);
        } finally {
            // The SDK ends a call that has timed out by interrupting this thread, which must go on to read logs.
            Thread.interrupted();
        }
    }

    private static String explain(S3Exception refusal) {
        String code = refusal.awsErrorDetails() == null
                ? null
                : refusal.awsErrorDetails().errorCode();
        String advice = switch (String.valueOf(code)) {
            case "NoSuchBucket" -> " Create the bucket, or correct remote.storage.url.";
            case "InvalidAccessKeyId" -> " Correct remote.storage.s3.access.key.id.";
            case "SignatureDoesNotMatch" -> " Correct remote.storage.s3.secret.access.key.";
            case "AccessDenied" -> " The credentials need s3:ListBucket, GetObject, PutObject and DeleteObject there.";
            case "PermanentRedirect", "AuthorizationHeaderMalformed" ->
                " Set remote.storage.s3.region to the bucket's.";
            default -> "";
        };
        return "the store answered " + refusal.statusCode() + (code == null ? "" : " " + code) + "." + advice;
    }

    private String explain(Exception failure) {
        String message = String.valueOf(failure.getMessage()).replaceFirst(" \\(SDK Attempt Count.*", "");
        if (message.startsWith("Unable to load credentials"))
            return "there are no credentials. Set remote.storage.s3.access.key.id and remote.storage.s3.secret.access.key.";
        if (message.startsWith("Unable to load region")) return "the region is unknown. Set remote.storage.s3.region.";
        return message
                + location.endpoint()
                        .map(endpoint -> " (remote.storage.s3.endpoint is " + endpoint + ")")
                        .orElse("") + ".";
    }

    private synchronized S3Client client() {
        if (client != null) return client;
        // With the JDK's five idle connections to a host, most parallel downloads would need a new handshake.
        System.getProperties().putIfAbsent("http.maxConnections", "64");
        S3ClientBuilder builder = S3Client.builder()
                .httpClientBuilder(UrlConnectionHttpClient.builder()
                        .connectionTimeout(CONNECT_TIMEOUT)
                        .socketTimeout(REQUEST_TIMEOUT))
                .overrideConfiguration(client -> client.apiCallTimeout(REQUEST_TIMEOUT))
                // Stores other than Amazon's refuse some requests that have the SDK's newer checksums and framing.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false));
        location.endpoint()
                .ifPresent(endpoint ->
                        builder.endpointOverride(endpoint).forcePathStyle(true).region(Region.US_EAST_1));
        location.region().ifPresent(region -> builder.region(Region.of(region)));
        location.keys()
                .ifPresent(keys -> builder.credentialsProvider(
                        StaticCredentialsProvider.create(AwsBasicCredentials.create(keys.id(), keys.secret()))));
        client = builder.build();
        return client;
    }

    private static String md5Of(Body body) throws IOException {
        try (InputStream in = body.open();
                var digest =
                        new DigestOutputStream(OutputStream.nullOutputStream(), MessageDigest.getInstance("MD5"))) {
            in.transferTo(digest);
            return Base64.getEncoder().encodeToString(digest.getMessageDigest().digest());
        } catch (NoSuchAlgorithmException missing) {
            throw new IOException("This JVM has no MD5, which S3 needs to check an upload.", missing);
        }
    }
}
