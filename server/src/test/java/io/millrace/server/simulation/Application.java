package io.millrace.server.simulation;

/** Clients that work together, come and go while faults last, and are owed something afterwards. */
interface Application {
    /** Starts or stops a client, or does nothing. */
    void churn();

    /** Once the cluster has recovered. */
    void checkRecovery();
}
