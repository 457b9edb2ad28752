package io.millrace.server.share;

import static io.millrace.coordinator.runtime.FieldEncoding.FLEXIBLE;

import io.millrace.coordinator.group.share.ShareState;
import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.group.share.ShareStateCall.Open;
import io.millrace.coordinator.group.share.ShareStateCall.Result;
import io.millrace.coordinator.group.share.ShareStateCall.Write;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/** The calls from a partition's leader to a share group's coordinator, and their results, as the payload of an Envelope. */
public final class ShareStateCodec {
    private static final int VERSION = 0;
    private static final int OPEN = 0;
    private static final int WRITE = 1;

    public record Request(String groupId, List<ShareStateCall> calls) {}

    private ShareStateCodec() {}

    static ByteBuffer encode(Request request) {
        return writer().string(request.groupId())
                .array(request.calls(), ShareStateCodec::writeCall)
                .finish();
    }

    public static Request decodeRequest(ByteBuffer bytes) {
        FieldReader in = reader(bytes);
        return new Request(in.string(), in.array(ShareStateCodec::readCall));
    }

    public static ByteBuffer encode(List<Result> results) {
        return writer().array(
                        results,
                        (out, result) -> out.int16(result.error().code())
                                .array(Stream.ofNullable(result.state()).toList(), (same, state) -> state.write(out))
                                .int8(result.isFull() ? 1 : 0))
                .finish();
    }

    static List<Result> decodeResults(ByteBuffer bytes) {
        return reader(bytes)
                .array(in -> new Result(
                        Errors.forCode(in.int16()),
                        in.array(ShareState::read).stream().findFirst().orElse(null),
                        in.int8() != 0));
    }

    private static void writeCall(FieldWriter out, ShareStateCall call) {
        out.uuid(call.partition().topicId()).int32(call.partition().partition());
        if (call instanceof Open open) out.int8(OPEN).int32(open.leaderEpoch()).int64(open.start());
        else ((Write) call).change().write(out.int8(WRITE));
    }

    private static ShareStateCall readCall(FieldReader in) {
        var partition = new TopicIdPartition(in.uuid(), in.int32());
        return in.int8() == OPEN
                ? new Open(partition, in.int32(), in.int64())
                : new Write(partition, ShareState.read(in));
    }

    private static FieldWriter writer() {
        return new FieldWriter(FLEXIBLE).int8(VERSION);
    }

    private static FieldReader reader(ByteBuffer bytes) {
        var in = new FieldReader(FLEXIBLE, bytes);
        int version = in.int8();
        if (version != VERSION) throw new IllegalArgumentException("Share state in the unknown version " + version);
        return in;
    }
}
