package io.millrace.server.datadir;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.millrace.log.disk.Disk;
import io.millrace.log.disk.LocalDisk;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.StartupException;
import io.millrace.server.node.Home;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A data directory that this broker may use and holds the lock of.
 *
 * <p>A start goes {@link #inspect}, which writes nothing; then whatever else may refuse it, such as binding ports; then
 * {@link #open}; then {@link #adopt}, once the metadata store has named its cluster. Every refusal is a {@link
 * StartupException}.
 */
public final class DataDirectory implements Home, Closeable {
    static final String IDENTITY_FILE = "millrace.identity";
    private static final String LOCK_FILE = ".lock";

    private final Disk disk = new LocalDisk();
    private final BrokerConfig config;
    private final FileChannel lock;
    private final UUID directoryId;
    private volatile @Nullable String clusterId;

    private DataDirectory(BrokerConfig config, FileChannel lock, Optional<Identity> identity) {
        this.config = config;
        this.lock = lock;
        this.directoryId = identity.map(Identity::directoryId).orElseGet(UUID::randomUUID);
        this.clusterId = identity.map(Identity::clusterId).orElse(null);
    }

    /** Refuses a directory that {@link #open} would refuse, without creating or changing anything. */
    public static void inspect(BrokerConfig config) {
        Path path = config.logDir();
        try {
            checkOwner(config);
            if (Files.exists(path.resolve(LOCK_FILE))) {
                lock(path).close();
            }
        } catch (IOException e) {
            throw unusable(path, e);
        }
    }

    /** Creates the directory if it is missing, and locks it. */
    public static DataDirectory open(BrokerConfig config) {
        Path path = config.logDir();
        try {
            checkOwner(config);
            new LocalDisk().createDirectories(path);
            FileChannel lock = lock(path);
            try {
                // Only what is read under the lock is sure to stay true.
                return new DataDirectory(config, lock, checkOwner(config));
            } catch (IOException | StartupException e) {
                lock.close();
                throw e;
            }
        } catch (IOException e) {
            throw unusable(path, e);
        }
    }

    @Override
    public Path path() {
        return config.logDir();
    }

    @Override
    public Optional<String> clusterId() {
        return Optional.ofNullable(clusterId);
    }

    /** Tells this directory from an emptied one at the same path. It lasts from {@link #adopt} on. */
    @Override
    public UUID directoryId() {
        return directoryId;
    }

    @Override
    public void adopt(String storeClusterId) {
        if (clusterId == null) {
            var identity = new Identity(storeClusterId, config.nodeId(), directoryId, config.clustered());
            try {
                disk.replace(path().resolve(IDENTITY_FILE), ByteBuffer.wrap(identity.encode()));
                syncAncestors();
            } catch (IOException e) {
                throw unusable(path(), e);
            }
            clusterId = storeClusterId;
        } else if (!clusterId.equals(storeClusterId)) {
            String fix =
                    config.clustered() ? "Check etcd.endpoints and etcd.prefix" : "Restore its metadata from a backup";
            throw refusal(
                    path(),
                    "belongs to cluster " + clusterId + ", but the metadata is of cluster " + storeClusterId,
                    fix);
        }
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }

    /** A directory that was just made survives a power cut only once its parent is synced, and so on upwards. */
    private void syncAncestors() throws IOException {
        for (Path parent = path().getParent();
                parent != null && Files.isWritable(parent);
                parent = parent.getParent()) {
            disk.syncDirectory(parent);
        }
    }

    private static Optional<Identity> checkOwner(BrokerConfig config) throws IOException {
        Path path = config.logDir();
        checkWritable(path);
        Path file = path.resolve(IDENTITY_FILE);
        if (!Files.exists(file)) {
            checkUnused(path);
            return Optional.empty();
        }
        Identity identity = Identity.decode(Files.readAllBytes(file), file);
        if (identity.nodeId() != config.nodeId()) {
            String problem = "belongs to node " + identity.nodeId() + ", but node.id is " + config.nodeId();
            throw refusal(path, problem, "Set node.id=" + identity.nodeId());
        }
        if (identity.clustered() && !config.clustered()) {
            throw refusal(path, "belongs to a cluster whose metadata is in etcd", "Set etcd.endpoints");
        }
        if (!identity.clustered() && config.clustered()) {
            throw refusal(
                    path,
                    "belongs to a single broker, whose topics etcd does not know",
                    "Remove etcd.endpoints or run `millrace metadata migrate`");
        }
        return Optional.of(identity);
    }

    private static void checkWritable(Path path) {
        Path existing = path;
        while (!Files.exists(existing) && existing.getParent() != null) {
            existing = existing.getParent();
        }
        if (!Files.isDirectory(existing)) {
            throw refusal(path, "cannot be used, since " + existing + " is not a directory", "Move that file");
        }
        if (!Files.isWritable(existing)) {
            throw refusal(path, "cannot be used, since this user may not write to " + existing, "Change its owner");
        }
    }

    /** Logs without an identity are somebody's, and a new topic of the same name would replace them. */
    private static void checkUnused(Path path) throws IOException {
        if (Files.exists(path.resolve("meta.properties"))) {
            throw new StartupException("The data directory " + path + " is Apache Kafka's. Set log.dirs to another"
                    + " directory, and copy topics over with MirrorMaker 2.");
        }
        if (!Files.exists(path)) {
            return;
        }
        try (DirectoryStream<Path> partitions = Files.newDirectoryStream(path, "*-[0-9]*")) {
            for (Path partition : partitions) {
                if (holdsSegments(partition)) {
                    String problem = "holds the partition " + partition.getFileName() + " but no " + IDENTITY_FILE;
                    throw refusal(path, problem, "Restore that file");
                }
            }
        }
    }

    private static boolean holdsSegments(Path partition) throws IOException {
        if (!Files.isDirectory(partition)) {
            return false;
        }
        try (DirectoryStream<Path> segments = Files.newDirectoryStream(partition, "[0-9]".repeat(20) + ".log")) {
            return segments.iterator().hasNext();
        }
    }

    private static FileChannel lock(Path path) throws IOException {
        FileChannel channel = FileChannel.open(path.resolve(LOCK_FILE), CREATE, WRITE);
        boolean locked = false;
        try {
            locked = channel.tryLock() != null;
        } catch (OverlappingFileLockException heldInThisProcess) {
            // Refused below, like a lock that another process holds.
        } finally {
            if (!locked) {
                channel.close();
            }
        }
        if (!locked) {
            throw refusal(path, "is locked by another broker that is running", "Stop that broker");
        }
        return channel;
    }

    private static StartupException refusal(Path path, String problem, String fix) {
        return new StartupException(
                "The data directory " + path + " " + problem + ". " + fix + ", or set log.dirs to another directory.");
    }

    private static StartupException unusable(Path path, IOException cause) {
        String reason =
                cause instanceof AccessDeniedException ? "no permission for " + cause.getMessage() : cause.getMessage();
        return new StartupException("Cannot use the data directory " + path + ": " + reason + ".", cause);
    }
}
