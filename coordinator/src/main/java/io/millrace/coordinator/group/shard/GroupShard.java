package io.millrace.coordinator.group.shard;

import io.millrace.coordinator.group.model.CommittingGroup;
import io.millrace.coordinator.group.model.Group;
import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.model.GroupType;
import io.millrace.coordinator.group.offset.OffsetMetadataManager;
import io.millrace.coordinator.group.offset.OffsetTable;
import io.millrace.coordinator.group.offset.ProducerFences;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.record.ProducerIdentity;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.runtime.CoordinatorShard;
import io.millrace.log.batch.Marker;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.protocol.Errors;

/** The groups and offsets of one partition of {@code __consumer_offsets}. Applies its records, and expires what is unused. */
public final class GroupShard implements CoordinatorShard<GroupRecord> {
    private final GroupContext context;
    private final GroupTable groups;
    private final OffsetTable offsetTable = new OffsetTable();
    private final ProducerFences fences = new ProducerFences();
    private final OffsetMetadataManager offsets;
    private final MemberRequests memberRequests;
    private final OffsetRequests offsetRequests;
    private final ShareRequests shareRequests;

    public GroupShard(GroupContext context, GroupLimit limit, List<GroupType> types) {
        this.context = context;
        this.groups = new GroupTable(context, types);
        this.offsets = new OffsetMetadataManager(offsetTable, context);
        this.memberRequests = new MemberRequests(groups, limit, context);
        this.offsetRequests = new OffsetRequests(groups, limit, offsets, fences, context.term());
        this.shareRequests = new ShareRequests(groups, limit, context);
    }

    @Override
    public void apply(GroupRecord record) {
        if (record instanceof GroupRecord.Offset offset) offsetTable.apply(offset);
        else groups.apply(record);
        // A group that has offsets exists, even between its deletion under one protocol and its start under another.
        if (offsetTable.hasAny(record.groupId())) groups.findOrAdd(record.groupId());
        groups.reweigh(record.groupId());
    }

    @Override
    public void applyInTransaction(long producerId, short producerEpoch, GroupRecord record) {
        fences.applyInTransaction(new ProducerIdentity(producerId, producerEpoch));
        offsetTable.applyInTransaction(producerId, (GroupRecord.Offset) record);
        groups.findOrAdd(record.groupId());
        groups.reweigh(record.groupId());
    }

    @Override
    public void applyMarker(long producerId, short producerEpoch, Marker marker) {
        fences.applyMarker(new ProducerIdentity(producerId, producerEpoch), marker);
        offsetTable.applyMarker(producerId, marker);
    }

    @Override
    public void start() {
        groups.all().forEach(Group::start);
        context.term().repeat(context.settings().offsets().retentionCheckInterval(), this::sweep);
    }

    /** Also catches the topics that were deleted while no coordinator was there to be told. */
    private void sweep() {
        for (Group group : groups.all()) {
            if (group instanceof CommittingGroup committing && offsetTable.hasAny(group.id())) {
                offsets.deleteOffsetsOfDeletedTopics(group.id());
                offsets.expire(committing);
            }
            if (group.isUnused() && !offsetTable.hasAny(group.id())) group.delete();
        }
    }

    public void onTopicsChanged(MetadataDelta delta) {
        List<String> deleted = delta.topics().stream()
                .filter(id -> delta.after().topic(id).isEmpty())
                .flatMap(id -> delta.before().topic(id).stream())
                .map(Topic::name)
                .toList();
        for (Group group : groups.all()) {
            group.onTopicsChanged();
            deleted.forEach(topic -> offsets.deleteOffsetsOfDeletedTopic(group.id(), topic));
        }
    }

    public MemberRequests members() {
        return memberRequests;
    }

    public OffsetRequests offsets() {
        return offsetRequests;
    }

    public ShareRequests shares() {
        return shareRequests;
    }

    long weightBytes() {
        return groups.weightBytes() + offsetTable.weightBytes();
    }

    void reweigh() {
        groups.all().forEach(group -> groups.reweigh(group.id()));
    }

    int groupCount() {
        return groups.size();
    }

    public List<ListedGroup> list() {
        return groups.all().stream().map(Group::listed).toList();
    }

    public <G extends Group> Optional<G> find(String groupId, Class<G> kind) {
        return groups.find(groupId, kind);
    }

    public Errors delete(String groupId) {
        Group group = groups.find(groupId);
        if (group == null) return Errors.GROUP_ID_NOT_FOUND;
        if (!group.isEmpty()) return Errors.NON_EMPTY_GROUP;
        offsets.deleteAll(groupId);
        group.delete();
        return Errors.NONE;
    }
}
