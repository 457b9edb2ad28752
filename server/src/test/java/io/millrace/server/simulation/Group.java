package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** A group whose members join, leave and die: consumers under either protocol or both, or the threads of a Streams group. */
final class Group implements Application {
    static final String ID = "readers";
    private static final int MAX_MEMBERS = 3;

    final Topic topic;
    final List<OffsetBook> offsets;

    private final Cluster cluster;
    private final Route coordinator;
    private final Pace pace;
    private final List<GroupMember> members = new ArrayList<>();
    private final int classicPercent;
    private final boolean isStreams;
    private int started;

    Group(Cluster cluster, Topic topic) {
        this.cluster = cluster;
        this.topic = topic;
        this.offsets = topic.partitionKeys().map(key -> new OffsetBook()).toList();
        this.coordinator = Route.toCoordinator(cluster, InternalTopic.OFFSETS, ID);
        this.pace = new Pace(cluster, 800);
        this.classicPercent = cluster.anyOf(List.of(0, 50, 100));
        this.isStreams = cluster.random.nextInt(4) == 0;
        startMember();
        pace.soon(this::watchOffsets);
    }

    @Override
    public void churn() {
        if (members.size() < MAX_MEMBERS && cluster.random.nextBoolean()) startMember();
        if (members.isEmpty() || cluster.random.nextInt(5) > 0) return;
        GroupMember going = members.remove(cluster.random.nextInt(members.size()));
        boolean leaves = cluster.random.nextInt(3) > 0;
        cluster.note("%s %s", going, leaves ? "leaves" : "dies");
        going.stop();
        if (leaves) going.leave();
    }

    @Override
    public void checkRecovery() {
        pace.stop();
        if (members.isEmpty()) startMember();
        long sinceNs = cluster.time.nowNs();
        List<Integer> all = IntStream.range(0, topic.partitionCount()).boxed().toList();
        Progress.await(cluster, () -> {
            List<Integer> owned = members.stream()
                    .flatMap(member -> member.owned().stream())
                    .sorted()
                    .toList();
            boolean settled = owned.equals(all)
                    && members.stream()
                            .allMatch(member -> !member.owned().isEmpty() && member.isConfirmedSince(sinceNs));
            return settled ? Optional.empty() : Optional.of("the group does not settle: its members own " + owned);
        });
        members.forEach(GroupMember::stop);
        Set<Integer> unread = new TreeSet<>(all);
        all.forEach(partition -> readUntilAnswered(partition, unread));
        Progress.await(
                cluster,
                () -> unread.stream().findFirst().map(partition -> "no offset is shown for partition " + partition));
    }

    boolean isPromised() {
        return coordinator.history.isPromised();
    }

    /** A member other than this one that is sure to own the partition. */
    Optional<GroupMember> rivalOf(GroupMember member, int partition) {
        return members.stream()
                .filter(other -> isPromised() && other != member && other.surelyOwns(partition))
                .findFirst();
    }

    private void startMember() {
        String name = "member-" + ++started;
        GroupMember member = newMember(name);
        cluster.note("%s starts as a %s", name, member.getClass().getSimpleName());
        members.add(member);
        member.goOn();
    }

    private GroupMember newMember(String name) {
        if (isStreams) return new StreamsMember(cluster, this, name);
        return cluster.random.nextInt(100) < classicPercent
                ? new ClassicMember(cluster, this, name)
                : new ConsumerMember(cluster, this, name);
    }

    private void watchOffsets() {
        read(cluster.random.nextInt(offsets.size()), () -> {}, () -> pace.soon(this::watchOffsets));
    }

    private void readUntilAnswered(int partition, Set<Integer> unread) {
        if (unread.contains(partition))
            read(partition, () -> unread.remove(partition), () -> readUntilAnswered(partition, unread));
    }

    private void read(int partition, Runnable onAnswer, Runnable then) {
        OffsetBook book = offsets.get(partition);
        int landed = book.landed();
        coordinator.fetchOffset(
                ID,
                topic.name(),
                partition,
                offset -> {
                    if (isPromised()) book.onRead(partition, (int) offset, landed);
                    onAnswer.run();
                },
                then);
    }
}
