# For promtool test rules. In each case all is well for 30 minutes, and then it is not.
rule_files: [../../../../conf/alerts.yml]
tests:
  - name: one broker is down
    interval: 1m
    input_series:
      - {series: 'up{job="millrace",instance="a"}', values: 1x30 0x30}
      - {series: 'up{job="millrace",instance="b"}', values: 1x30 1x30}
    alert_rule_test:
      - {alertname: MillraceBrokerDown, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceBrokerDown
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: warning}
            exp_annotations: {summary: "a does not answer scrapes."}

  - name: the last broker goes down
    interval: 1m
    input_series:
      - {series: 'up{job="millrace",instance="a"}', values: 0x30 0x30}
      - {series: 'up{job="millrace",instance="b"}', values: 1x30 0x30}
    alert_rule_test:
      - {alertname: MillraceAllBrokersDown, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceAllBrokersDown
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, severity: critical}
            exp_annotations: {summary: "No broker answers scrapes."}

  - name: discovery has dropped every broker
    interval: 1m
    input_series:
      - {series: 'up{job="millrace",instance="a"}', values: 1x30 stale}
    alert_rule_test:
      - {alertname: MillraceAllBrokersDown, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceAllBrokersDown
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, severity: critical}
            exp_annotations: {summary: "No broker answers scrapes."}

  - name: partitions are offline
    interval: 1m
    input_series:
      - {series: 'millrace_cluster_offline_partitions{job="millrace",instance="a"}', values: 0x30 2x30}
      - {series: 'millrace_cluster_offline_partitions{job="millrace",instance="b"}', values: 0x30 2x30}
    alert_rule_test:
      - {alertname: MillracePartitionsOffline, eval_time: 30m, exp_alerts: []}
      - alertname: MillracePartitionsOffline
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, severity: critical}
            exp_annotations: {summary: "2 partitions have no leader. Start the brokers that hold them."}

  - name: partitions are under their minimum
    interval: 1m
    input_series:
      - {series: 'millrace_cluster_under_min_isr_partitions{job="millrace",instance="a"}', values: 0x30 2x30}
      - {series: 'millrace_cluster_under_min_isr_partitions{job="millrace",instance="b"}', values: 0x30 2x30}
    alert_rule_test:
      - {alertname: MillracePartitionsUnderMinIsr, eval_time: 30m, exp_alerts: []}
      - alertname: MillracePartitionsUnderMinIsr
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, severity: critical}
            exp_annotations: {summary: "2 partitions refuse writes with acks=all."}

  - name: partitions stay under-replicated
    interval: 1m
    input_series:
      - {series: 'millrace_cluster_under_replicated_partitions{job="millrace",instance="a"}', values: 0x30 2x30}
      - {series: 'millrace_cluster_under_replicated_partitions{job="millrace",instance="b"}', values: 0x30 2x30}
    alert_rule_test:
      - {alertname: MillracePartitionsUnderReplicated, eval_time: 35m, exp_alerts: []}
      - alertname: MillracePartitionsUnderReplicated
        eval_time: 42m
        exp_alerts:
          - exp_labels: {job: millrace, severity: warning}
            exp_annotations: {summary: "2 partitions have a replica out of sync."}

  - name: there is no controller
    interval: 1m
    input_series:
      - {series: 'millrace_controller{job="millrace",instance="a"}', values: 1x30 0x30}
      - {series: 'millrace_controller{job="millrace",instance="b"}', values: 0x30 0x30}
    alert_rule_test:
      - {alertname: MillraceNoController, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceNoController
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, severity: critical}
            exp_annotations: {summary: "No broker is the controller, so nothing fails over."}

  - name: ISRs keep shrinking
    interval: 1m
    input_series:
      - {series: 'millrace_cluster_isr_shrinks_total{job="millrace",instance="a"}', values: 0x30 1+1x30}
    alert_rule_test:
      - {alertname: MillraceIsrFlapping, eval_time: 40m, exp_alerts: []}
      - alertname: MillraceIsrFlapping
        eval_time: 55m
        exp_alerts:
          - exp_labels: {job: millrace, severity: warning}
            exp_annotations: {summary: "Replicas keep falling out of sync. Look for a slow disk or network."}

  - name: leaders keep changing
    interval: 1m
    input_series:
      - {series: 'millrace_cluster_leader_elections_total{job="millrace",instance="a"}', values: 0x30 1+1x30}
    alert_rule_test:
      - {alertname: MillraceLeadersFlapping, eval_time: 40m, exp_alerts: []}
      - alertname: MillraceLeadersFlapping
        eval_time: 55m
        exp_alerts:
          - exp_labels: {job: millrace, severity: warning}
            exp_annotations: {summary: "Partitions keep changing leader."}

  - name: etcd is at its quota, and no call fails
    interval: 1m
    input_series:
      - {series: 'millrace_store_available{job="millrace",instance="a"}', values: 1x30 0x30}
      - {series: 'millrace_store_failures_total{job="millrace",instance="a"}', values: 0x30 0x30}
    alert_rule_test:
      - {alertname: MillraceStoreFailing, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceStoreFailing
        eval_time: 34m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: critical}
            exp_annotations: {summary: "a cannot write to the metadata store, so nothing fails over. millrace status says why."}

  - name: calls to etcd keep failing
    interval: 15s
    input_series:
      - {series: 'millrace_store_available{job="millrace",instance="a"}', values: 1x240}
      - {series: 'millrace_store_failures_total{job="millrace",instance="a"}', values: 0x120 1+1x120}
    alert_rule_test:
      - {alertname: MillraceStoreFailing, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceStoreFailing
        eval_time: 34m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: critical}
            exp_annotations: {summary: "a cannot write to the metadata store, so nothing fails over. millrace status says why."}

  - name: etcd nears its quota
    interval: 1m
    input_series:
      - {series: 'millrace_store_size_bytes{job="millrace",instance="a"}', values: 79x30 85x30}
      - {series: 'millrace_store_quota_bytes{job="millrace",instance="a"}', values: 100x30 100x30}
    alert_rule_test:
      - {alertname: MillraceStoreNearQuota, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceStoreNearQuota
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, severity: warning}
            exp_annotations: {summary: "etcd is at 85% of its quota. Compact and defragment it, or raise the quota."}

  - name: etcd is slow
    interval: 1m
    input_series:
      - {series: 'millrace_store_duration_seconds_bucket{job="millrace",instance="a",le="0.1"}', values: 0+60x30 1800x30}
      - {series: 'millrace_store_duration_seconds_bucket{job="millrace",instance="a",le="1.1"}', values: 0+60x61}
      - {series: 'millrace_store_duration_seconds_bucket{job="millrace",instance="a",le="+Inf"}', values: 0+60x61}
    alert_rule_test:
      - {alertname: MillraceStoreSlow, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceStoreSlow
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: warning}
            exp_annotations: {summary: "etcd takes 1.09s to answer a, which puts its lease at risk."}

  - name: syncs are slow
    interval: 1m
    input_series:
      - {series: 'millrace_fsync_duration_seconds_bucket{job="millrace",instance="a",le="0.5"}', values: 0+60x30 1800x30}
      - {series: 'millrace_fsync_duration_seconds_bucket{job="millrace",instance="a",le="2.5"}', values: 0+60x61}
      - {series: 'millrace_fsync_duration_seconds_bucket{job="millrace",instance="a",le="+Inf"}', values: 0+60x61}
    alert_rule_test:
      - {alertname: MillraceFsyncSlow, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceFsyncSlow
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: warning}
            exp_annotations: {summary: "A sync takes 2.48s on a."}

  - name: a disk fills
    interval: 1m
    input_series:
      - {series: 'disk_free_bytes{job="millrace",instance="a"}', values: 20x30 10x30}
      - {series: 'disk_total_bytes{job="millrace",instance="a"}', values: 100x30 100x30}
    alert_rule_test:
      - {alertname: MillraceDiskFilling, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceDiskFilling
        eval_time: 37m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: warning}
            exp_annotations: {summary: "a has 10% of its data volume left."}

  - name: damage is not healed
    interval: 1m
    input_series:
      - {series: 'millrace_damaged_replicas{job="millrace",instance="a"}', values: 0x30 2x30}
    alert_rule_test:
      - {alertname: MillraceReplicaDamaged, eval_time: 33m, exp_alerts: []}
      - alertname: MillraceReplicaDamaged
        eval_time: 37m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: critical}
            exp_annotations: {summary: "a has 2 damaged replicas that no other broker has healed. Its log names the offsets."}

  - name: a disk fails
    interval: 1m
    input_series:
      - {series: 'millrace_offline_directories{job="millrace",instance="a"}', values: 0x30 1x30}
    alert_rule_test:
      - {alertname: MillraceDiskOffline, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceDiskOffline
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: critical}
            exp_annotations: {summary: "a has lost 1 of its data directories. Its log says why."}

  - name: replicas cannot be written
    interval: 1m
    input_series:
      - {series: 'millrace_offline_replicas{job="millrace",instance="a"}', values: 0x30 0x30}
      - {series: 'millrace_unwritable_replicas{job="millrace",instance="a"}', values: 0x30 2x30}
    alert_rule_test:
      - {alertname: MillraceReplicasOffDuty, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceReplicasOffDuty
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: critical}
            exp_annotations: {summary: "a cannot open or write 2 replicas. Look for a full or failed disk."}

  - name: produces fail
    interval: 1m
    input_series:
      - {series: 'millrace_requests_total{job="millrace",instance="a",api="Produce"}', values: 0+100x61}
      - {series: 'millrace_request_errors_total{job="millrace",instance="a",api="Produce"}', values: 0x30 10+10x30}
    alert_rule_test:
      - {alertname: MillraceProduceErrors, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceProduceErrors
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: millrace, severity: warning}
            exp_annotations: {summary: "10% of produce requests get an error."}

  - name: a group falls behind
    interval: 1m
    input_series:
      - {series: 'millrace_consumer_lag_seconds{job="millrace",instance="a",group="g"}', values: 5x30 600x30}
    alert_rule_test:
      - {alertname: MillraceConsumerBehind, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceConsumerBehind
        eval_time: 42m
        exp_alerts:
          - exp_labels: {job: millrace, group: g, severity: warning}
            exp_annotations: {summary: "The group g is 10m 0s behind."}

  - name: lag cannot be read
    interval: 1m
    input_series:
      - {series: 'millrace_consumer_lag_available{job="millrace",instance="a"}', values: 1x30 0x30}
    alert_rule_test:
      - {alertname: MillraceLagUnknown, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceLagUnknown
        eval_time: 42m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: warning}
            exp_annotations: {summary: "a cannot work out its groups' lag, so no alert on it can fire."}

  - name: lag is stale
    interval: 1m
    input_series:
      - {series: 'millrace_consumer_lag_stale_groups{job="millrace",instance="a"}', values: 0x30 2x30}
      - {series: 'millrace_consumer_lag_stale_groups{job="millrace",instance="b"}', values: 0x30 2x30}
    alert_rule_test:
      - {alertname: MillraceLagStale, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceLagStale
        eval_time: 42m
        exp_alerts:
          - exp_labels: {job: millrace, severity: warning}
            exp_annotations: {summary: "The lag of 4 groups is stale or unknown. Look for a partition whose leader does not answer."}

  - name: a link has problems
    interval: 1m
    input_series:
      - {series: 'millrace_link_problems{job="millrace",instance="a",link="old"}', values: 0x30 2x30}
      - {series: 'millrace_link_problems{job="millrace",instance="b",link="old"}', values: 0x30 2x30}
    alert_rule_test:
      - {alertname: MillraceLinkProblem, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceLinkProblem
        eval_time: 37m
        exp_alerts:
          - exp_labels: {job: millrace, link: old, severity: warning}
            exp_annotations: {summary: "The link old has 2 problems. millrace link status says which."}

  - name: one link's lag is unknown, and another link has ended
    interval: 1m
    input_series:
      - {series: 'millrace_link_topics_copying{job="millrace",instance="a",link="old"}', values: 3x60}
      - {series: 'millrace_link_lag_offsets{job="millrace",instance="a",link="old"}', values: 0x30 stale}
      - {series: 'millrace_link_topics_copying{job="millrace",instance="a",link="ended"}', values: 3x30 stale}
      - {series: 'millrace_link_lag_offsets{job="millrace",instance="a",link="ended"}', values: 0x30 stale}
    alert_rule_test:
      - {alertname: MillraceLinkLagUnknown, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceLinkLagUnknown
        eval_time: 42m
        exp_alerts:
          - exp_labels: {job: millrace, link: old, severity: warning}
            exp_annotations: {summary: "The lag of the link old is unknown, so no alert on it can fire."}

  - name: one link is stuck, and another is making its first copy
    interval: 1m
    input_series:
      - {series: 'millrace_link_lag_offsets{job="millrace",instance="a",link="old"}', values: 50x30 200000x30}
      - {series: 'millrace_link_lag_offsets{job="millrace",instance="a",link="first"}', values: 9000000-100000x60}
    alert_rule_test:
      - {alertname: MillraceLinkBehind, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceLinkBehind
        eval_time: 55m
        exp_alerts:
          - exp_labels: {job: millrace, link: old, severity: warning}
            exp_annotations: {summary: "The link old is 200k offsets behind, and is not catching up."}

  - name: one queue loses jobs to retention, and another cannot write its dead letters
    interval: 1m
    input_series:
      - {series: 'millrace_queue_expired_jobs{job="millrace",instance="a",group="slow"}', values: 7x30 9x30}
      - {series: 'millrace_queue_archiving_jobs{job="millrace",instance="a",group="stuck"}', values: 0x30 1x30}
      - {series: 'millrace_queue_partitions_at_limit{job="millrace",instance="a",group="stuck"}', values: 0x60}
    alert_rule_test:
      - {alertname: MillraceQueueJobsExpire, eval_time: 30m, exp_alerts: []}
      - {alertname: MillraceQueueBlocked, eval_time: 40m, exp_alerts: []}
      - alertname: MillraceQueueJobsExpire
        eval_time: 33m
        exp_alerts:
          - exp_labels: {job: millrace, group: slow, severity: critical}
            exp_annotations: {summary: "Jobs of the queue slow left the log before they were done. Raise the topic's retention."}
      - alertname: MillraceQueueBlocked
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: millrace, group: stuck, severity: warning}
            exp_annotations: {summary: "The queue stuck cannot write its dead letters, or has too many unsettled jobs to read more."}

  - name: one broker's bucket is down, and another has a partition that fails
    interval: 1m
    input_series:
      - {series: 'millrace_remote_storage_up{job="millrace",instance="a"}', values: 1x30 0x30}
      - {series: 'millrace_remote_storage_up{job="millrace",instance="b"}', values: 1x60}
      - {series: 'millrace_remote_failing_partitions{job="millrace",instance="b",topic="orders"}', values: 0x30 1x30}
    alert_rule_test:
      - {alertname: MillraceRemoteStorageFailing, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceRemoteStorageFailing
        eval_time: 34m
        exp_alerts:
          - exp_labels: {job: millrace, instance: a, severity: critical}
            exp_annotations: {summary: "a cannot use remote storage: old records cannot be read, and its disks fill. Its log says why."}
          - exp_labels: {job: millrace, instance: b, severity: critical}
            exp_annotations: {summary: "b cannot use remote storage: old records cannot be read, and its disks fill. Its log says why."}

  - name: uploads fall behind
    interval: 1m
    input_series:
      - {series: 'millrace_remote_upload_lag_seconds{job="millrace",instance="a",topic="orders"}', values: 0+60x60}
    alert_rule_test:
      - {alertname: MillraceUploadsBehind, eval_time: 30m, exp_alerts: []}
      - alertname: MillraceUploadsBehind
        eval_time: 32m
        exp_alerts:
          - exp_labels: {job: millrace, topic: orders, severity: warning}
            exp_annotations: {summary: "Segments of orders wait to be uploaded. Look for a slow bucket or a transaction that stays open."}
