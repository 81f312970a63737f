# Prometheus alerting rules for a keelson that is scraped as the job "keelson".
# docs/monitoring.md says what to do about each.
groups:
  - name: keelson
    rules:
      - alert: KeelsonDown
        expr: absent(up{job="keelson"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica answers.

      - alert: KeelsonHasNoLeader
        expr: max by (name) (leader_election_master_status{job="keelson"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica holds the Lease {{ $labels.name }}.

      - alert: KeelsonShardUnheld
        expr: max by (name, shard) (keelson_shard_held{job="keelson"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica holds shard {{ $labels.shard }} of {{ $labels.name }}.

      - alert: KeelsonCacheNotSynced
        expr: keelson_watch_synced{job="keelson"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The first list of {{ $labels.watch }} has not finished, so its loops have not started.

      - alert: KeelsonWatchSilent
        expr: keelson_watch_silence_seconds{job="keelson"} > 300
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The cache of {{ $labels.watch }} is not hearing from the API server.

      - alert: KeelsonRefused
        expr: sum by (code) (rate(rest_client_requests_total{job="keelson", code=~"401|403"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The API server keeps answering {{ $labels.code }}.

      - alert: KeelsonReconcilesFailing
        expr: |
          sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="keelson"}[10m]))
            / sum by (controller) (rate(controller_runtime_reconcile_total{job="keelson"}[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the reconciles of {{ $labels.controller }} fail.

      - alert: KeelsonFallingBehind
        expr: sum by (controller) (workqueue_depth{job="keelson", priority="0"}) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Changes reach {{ $labels.controller }} faster than it deals with them.

      - alert: KeelsonReconcileStuck
        expr: workqueue_longest_running_processor_seconds{job="keelson"} > 600
        labels: {severity: warning}
        annotations:
          summary: A reconcile of {{ $labels.controller }} has run for twice the default deadline.

      - alert: KeelsonReconcileThrew
        expr: increase(controller_runtime_reconcile_panics_total{job="keelson"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A reconcile of {{ $labels.controller }} threw an exception, which is a bug.

      - alert: KeelsonMemoryNearLimit
        # It looks back, so that it outlasts a process that has been killed.
        expr: max by (watch) (max_over_time(keelson_memory_pressure_bytes{job="keelson"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Memory is over 80% of its limit, and the cache of {{ $labels.watch }} holds {{ $value | humanize1024 }}B.

      - alert: KeelsonRequestUndecided
        expr: max by (signer) (keelson_csr_oldest_undecided_seconds{job="keelson"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A request to {{ $labels.signer }} has been pending for 15 minutes. Its Events say why.

      - alert: KeelsonRequestUnsigned
        expr: max by (signer) (keelson_csr_oldest_unsigned_seconds{job="keelson"}) > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: An approved request to {{ $labels.signer }} has gone 5 minutes or more without its certificate.

      - alert: KeelsonCAExpiresSoon
        expr: min by (signer) (keelson_ca_expiry_timestamp_seconds{job="keelson"}) - time() < 30 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The CA of {{ $labels.signer }} expires within 30 days.

      - alert: KeelsonCAAboutToExpire
        expr: min by (signer) (keelson_ca_expiry_timestamp_seconds{job="keelson"}) - time() < 7 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The CA of {{ $labels.signer }} expires within 7 days, and so does all that it signs.

      - alert: KeelsonVersionsDiffer
        expr: count by (namespace) (count by (namespace, version) (keelson_build_info{job="keelson"})) > 1
        for: 25m
        labels: {severity: warning}
        annotations:
          summary: Replicas have run different versions for 25 minutes, so an upgrade is stuck.
