package io.millrace.server.replica.tier;

import io.millrace.log.bucket.Bucket;
import io.millrace.log.segment.FileFrame;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Which cluster may write under the bucket's prefix: the one whose claim has the highest sequence number. Its methods block.
 *
 * <p>A leader checks this between writing a manifest and committing it, and a restore writes its claim before it looks for
 * manifests. So the restore sees whatever the former owner has committed, or ever will.
 */
public record BucketOwners(Bucket bucket) {
    private static final String PREFIX = "v1/owners/";
    private static final Pattern KEY =
            Pattern.compile(PREFIX + "(\\d{9})-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})");

    public record Claim(int sequence, UUID token) {
        private String key() {
            return String.format(Locale.ROOT, "%s%09d-%s", PREFIX, sequence, token);
        }
    }

    /** The cluster that made a claim, and when its controller last wrote it. */
    public record Owner(String clusterId, long seenMs) {}

    /** None if the prefix is unused, and several if clusters claimed it at the same moment. */
    public List<Claim> highest() throws IOException {
        List<Claim> claims = all();
        int highest = claims.stream().mapToInt(Claim::sequence).max().orElse(0);
        return claims.stream().filter(claim -> claim.sequence() == highest).toList();
    }

    /** Whether the cluster that has this token owned the prefix, until another took it over. */
    public boolean wasTakenFrom(UUID token) throws IOException {
        Predicate<Claim> isOwn = claim -> claim.token().equals(token);
        return all().stream().anyMatch(isOwn) && highest().stream().noneMatch(isOwn);
    }

    public Owner ownerOf(Claim claim) throws IOException {
        return FileFrame.read(bucket.get(claim.key()), Path.of(claim.key()), content -> {
            long seenMs = content.getLong();
            return new Owner(StandardCharsets.UTF_8.decode(content).toString(), seenMs);
        });
    }

    public void write(Claim claim, Owner owner) throws IOException {
        bucket.put(claim.key(), FileFrame.of(output -> {
            output.writeLong(owner.seenMs());
            output.write(owner.clusterId().getBytes(StandardCharsets.UTF_8));
        }));
    }

    /** Throws unless the cluster that has this token owns the prefix. */
    Claim require(@Nullable UUID token) throws IOException {
        return require(token, highest());
    }

    Claim require(@Nullable UUID token, List<Claim> highest) throws IOException {
        if (highest.isEmpty()) {
            throw new IOException(
                    bucket + " lacks this cluster's claim. Give every broker the remote.storage.url that the cluster"
                            + " has used so far; a directory must be one mount that they all share.");
        }
        for (Claim claim : highest) {
            if (claim.token().equals(token)) continue;
            throw new IOException(
                    bucket + " belongs to another cluster, " + ownerOf(claim).clusterId()
                            + ". Give remote.storage.url a prefix of its own, or take that cluster's topics over with `millrace remote restore`.");
        }
        return highest.get(0);
    }

    private List<Claim> all() throws IOException {
        return bucket.list(PREFIX).stream()
                .map(KEY::matcher)
                .filter(Matcher::matches)
                .map(key -> new Claim(Integer.parseInt(key.group(1)), UUID.fromString(key.group(2))))
                .toList();
    }
}
