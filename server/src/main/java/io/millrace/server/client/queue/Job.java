package io.millrace.server.client.queue;

import io.millrace.server.client.consumer.FetchResult;
import java.util.List;

/** A record that is locked for whoever has its receipt. */
public record Job(FetchResult.Item item, JobReceipt receipt) {
    public static List<JobReceipt> receiptsOf(List<Job> jobs) {
        return jobs.stream().map(Job::receipt).toList();
    }
}
