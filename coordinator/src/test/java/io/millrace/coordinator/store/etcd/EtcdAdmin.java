package io.millrace.coordinator.store.etcd;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.AuthEnableRequest;
import io.etcd.jetcd.api.AuthGrpc;
import io.etcd.jetcd.api.AuthRoleAddRequest;
import io.etcd.jetcd.api.AuthRoleGrantPermissionRequest;
import io.etcd.jetcd.api.AuthUserAddRequest;
import io.etcd.jetcd.api.AuthUserGrantRoleRequest;
import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.Permission;
import io.etcd.jetcd.api.RangeRequest;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;

/** What an operator does with etcdctl. */
final class EtcdAdmin implements AutoCloseable {
    private final ManagedChannel channel;

    EtcdAdmin(EtcdServer server) {
        channel = ManagedChannelBuilder.forAddress(
                        server.endpoint().getHost(), server.endpoint().getPort())
                .usePlaintext()
                .build();
    }

    void compact(long revision) {
        KVGrpc.newBlockingStub(channel)
                .compact(CompactionRequest.newBuilder()
                        .setRevision(revision)
                        .setPhysical(true)
                        .build());
    }

    boolean hasRevision(long revision) {
        try {
            KVGrpc.newBlockingStub(channel)
                    .range(RangeRequest.newBuilder()
                            .setKey(ByteString.copyFromUtf8("any"))
                            .setRevision(revision)
                            .build());
            return true;
        } catch (StatusRuntimeException failure) {
            if (failure.getStatus().getCode() != Status.Code.OUT_OF_RANGE) throw failure;
            return false;
        }
    }

    /** With a role of the same name. */
    void addUser(String name, String password, Permission.Type access, String prefix) {
        var namespace = new Namespace(prefix);
        AuthGrpc.AuthBlockingStub auth = AuthGrpc.newBlockingStub(channel);
        auth.userAdd(AuthUserAddRequest.newBuilder()
                .setName(name)
                .setPassword(password)
                .build());
        auth.roleAdd(AuthRoleAddRequest.newBuilder().setName(name).build());
        auth.roleGrantPermission(AuthRoleGrantPermissionRequest.newBuilder()
                .setName(name)
                .setPerm(Permission.newBuilder()
                        .setPermType(access)
                        .setKey(namespace.start())
                        .setRangeEnd(namespace.endExclusive()))
                .build());
        auth.userGrantRole(AuthUserGrantRoleRequest.newBuilder()
                .setUser(name)
                .setRole(name)
                .build());
    }

    void enableAuthentication() {
        addUser("root", "root-password", Permission.Type.READWRITE, "/");
        AuthGrpc.newBlockingStub(channel).authEnable(AuthEnableRequest.getDefaultInstance());
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
