package io.millrace.coordinator.metadata;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Independent changes decided from one image, packed into as few transactions as the store allows. */
public final class WriteRound {
    private final Image image;
    private final UnaryOperator<Draft> commonGuards;
    private final List<Draft> drafts = new ArrayList<>();
    private int unsettled;

    public WriteRound(Image image, UnaryOperator<Draft> commonGuards) {
        this.image = image;
        this.commonGuards = commonGuards;
    }

    /** A draft with room for one more change, which the caller must then make. */
    public Draft draft() {
        if (drafts.isEmpty() || drafts.get(drafts.size() - 1).isFull())
            drafts.add(commonGuards.apply(new Draft(image)));
        return drafts.get(drafts.size() - 1);
    }

    public boolean isEmpty() {
        return drafts.isEmpty();
    }

    /** Sends a round that is not empty, and runs {@code next} on the metadata loop when all of it is settled. */
    public void settle(Metadata metadata, Runnable next) {
        unsettled = drafts.size();
        for (Draft draft : drafts) {
            metadata.settle(draft.transaction(), () -> {
                if (--unsettled == 0) next.run();
            });
        }
    }
}
