package io.millrace.compat.chaos.fault;

import io.millrace.compat.chaos.load.Operator;
import io.millrace.compat.chaos.load.Workload;
import io.millrace.compat.chaos.rig.Rig;
import java.util.Queue;

/** What a round's faults act on, and the flipped bits that may not have been healed yet. */
record Stage(Rig rig, Operator operator, Workload workload, Timeline timeline, Queue<Flip> flips) {}
