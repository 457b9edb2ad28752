# Example Prometheus rules, for a scrape job named "millrace" that covers one cluster. See docs/guides/monitoring.md.
# The thresholds for lag and latency are starting points: set them from your own traffic.
groups:
  - name: millrace
    rules:
      - alert: MillraceBrokerDown
        expr: up{job="millrace"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."

      # The other critical rules need a broker to report. This one also fires if the job has no targets left.
      - alert: MillraceAllBrokersDown
        expr: max by (job) (up{job="millrace"}) == 0 or absent(up{job="millrace"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No broker answers scrapes."

      - alert: MillracePartitionsOffline
        expr: max by (job) (millrace_cluster_offline_partitions) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader. Start the brokers that hold them."

      - alert: MillracePartitionsUnderMinIsr
        expr: max by (job) (millrace_cluster_under_min_isr_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions refuse writes with acks=all."

      - alert: MillracePartitionsUnderReplicated
        expr: max by (job) (millrace_cluster_under_replicated_partitions) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions have a replica out of sync."

      - alert: MillraceNoController
        expr: sum by (job) (millrace_controller) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No broker is the controller, so nothing fails over."

      - alert: MillraceIsrFlapping
        expr: max by (job) (increase(millrace_cluster_isr_shrinks_total[5m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "Replicas keep falling out of sync. Look for a slow disk or network."

      - alert: MillraceLeadersFlapping
        expr: max by (job) (increase(millrace_cluster_leader_elections_total[5m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "Partitions keep changing leader."

      - alert: MillraceStoreFailing
        expr: >
          max by (job, instance) (millrace_store_available) == 0
          or sum by (job, instance) (rate(millrace_store_failures_total[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write to the metadata store, so nothing fails over. millrace status says why."

      - alert: MillraceStoreNearQuota
        expr: max by (job) (millrace_store_size_bytes / millrace_store_quota_bytes) >= 0.8
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "etcd is at {{ $value | humanizePercentage }} of its quota. Compact and defragment it, or raise the quota."

      - alert: MillraceStoreSlow
        expr: histogram_quantile(0.99, rate(millrace_store_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "etcd takes {{ $value | humanizeDuration }} to answer {{ $labels.instance }}, which puts its lease at risk."

      - alert: MillraceFsyncSlow
        expr: histogram_quantile(0.99, rate(millrace_fsync_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A sync takes {{ $value | humanizeDuration }} on {{ $labels.instance }}."

      - alert: MillraceDiskFilling
        expr: disk_free_bytes{job="millrace"} / disk_total_bytes{job="millrace"} < 0.15
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its data volume left."

      - alert: MillraceReplicaDamaged
        expr: millrace_damaged_replicas > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} damaged replicas that no other broker has healed. Its log names the offsets."

      - alert: MillraceDiskOffline
        expr: millrace_offline_directories > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has lost {{ $value }} of its data directories. Its log says why."

      - alert: MillraceReplicasOffDuty
        expr: millrace_offline_replicas + millrace_unwritable_replicas > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot open or write {{ $value }} replicas. Look for a full or failed disk."

      - alert: MillraceProduceErrors
        expr: >
          sum by (job) (rate(millrace_request_errors_total{api="Produce"}[5m]))
          / sum by (job) (rate(millrace_requests_total{api="Produce"}[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of produce requests get an error."

      - alert: MillraceConsumerBehind
        expr: max by (job, group) (millrace_consumer_lag_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The group {{ $labels.group }} is {{ $value | humanizeDuration }} behind."

      - alert: MillraceLagUnknown
        expr: millrace_consumer_lag_available == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot work out its groups' lag, so no alert on it can fire."

      - alert: MillraceLagStale
        expr: sum by (job) (millrace_consumer_lag_stale_groups) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The lag of {{ $value }} groups is stale or unknown. Look for a partition whose leader does not answer."

      - alert: MillraceLinkProblem
        expr: max by (job, link) (millrace_link_problems) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The link {{ $labels.link }} has {{ $value }} problems. millrace link status says which."

      - alert: MillraceQueueJobsExpire
        expr: max by (job, group) (delta(millrace_queue_expired_jobs[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Jobs of the queue {{ $labels.group }} left the log before they were done. Raise the topic's retention."

      - alert: MillraceQueueBlocked
        expr: max by (job, group) (millrace_queue_archiving_jobs + millrace_queue_partitions_at_limit) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The queue {{ $labels.group }} cannot write its dead letters, or has too many unsettled jobs to read more."

      - alert: MillraceLinkLagUnknown
        expr: max by (job, link) (millrace_link_topics_copying) unless max by (job, link) (millrace_link_lag_offsets)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The lag of the link {{ $labels.link }} is unknown, so no alert on it can fire."

      # A first copy is far behind for a long time, so this fires only while the lag does not fall.
      - alert: MillraceLinkBehind
        expr: >
          max by (job, link) (millrace_link_lag_offsets) > 100000
          and max by (job, link) (deriv(millrace_link_lag_offsets[10m])) >= 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The link {{ $labels.link }} is {{ $value | humanize }} offsets behind, and is not catching up."

      - alert: MillraceRemoteStorageFailing
        expr: millrace_remote_storage_up == 0 or sum by (job, instance) (millrace_remote_failing_partitions) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use remote storage: old records cannot be read, and its disks fill. Its log says why."

      - alert: MillraceUploadsBehind
        expr: max by (job, topic) (millrace_remote_upload_lag_seconds) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Segments of {{ $labels.topic }} wait to be uploaded. Look for a slow bucket or a transaction that stays open."
