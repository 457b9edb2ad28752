package io.millrace.compat.chaos.fault;

import io.millrace.compat.chaos.load.Operator;
import io.millrace.compat.chaos.load.Workload;
import io.millrace.compat.chaos.rig.Rig;

/** What a round's faults act on.  */
public record Stage(Rig rig, Operator operator, Workload workload, Timeline timeline) {}
