# For `promtool test rules`.
rule_files: [../../../deploy/alerts.yaml]

tests:
  - name: a leader and a standby, through passing trouble
    interval: 1m
    input_series:
      - {series: 'up{job="keelson", instance="a"}', values: 1x30}
      - {series: 'up{job="keelson", instance="b"}', values: 0x30}
      - {series: 'leader_election_master_status{job="keelson", instance="a", name="l"}', values: 1x30}
      - {series: 'leader_election_master_status{job="keelson", instance="b", name="l"}', values: 0x30}
      - {series: 'keelson_shard_held{job="keelson", instance="a", name="l", shard="0"}', values: 1x10 0x19}
      - {series: 'keelson_shard_held{job="keelson", instance="b", name="l", shard="0"}', values: 0x11 1x18}
      - {series: 'keelson_watch_synced{job="keelson", watch="Pod"}', values: 0x3 1x26}
      - {series: 'keelson_watch_silence_seconds{job="keelson", watch="Pod"}', values: 100x30}
      - {series: 'rest_client_requests_total{job="keelson", code="401"}', values: 0x20 3x9}
      - {series: 'rest_client_requests_total{job="keelson", code="409"}', values: 0+5x30}
      - {series: 'controller_runtime_reconcile_total{job="keelson", controller="c"}', values: 0+100x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="keelson", controller="c"}', values: 0+5x30}
      - {series: 'workqueue_depth{job="keelson", controller="c", priority="0"}', values: 3x30}
      - {series: 'workqueue_depth{job="keelson", controller="c", priority="-100"}', values: 9000x30}
      - {series: 'workqueue_longest_running_processor_seconds{job="keelson", controller="c"}', values: 200x30}
      - {series: 'controller_runtime_reconcile_panics_total{job="keelson", controller="c"}', values: 0x30}
      - {series: 'controller_runtime_reconcile_panics_total{job="another", controller="c"}', values: 0+1x30}
      - {series: 'keelson_csr_oldest_undecided_seconds{job="keelson", signer="s"}', values: 0+60x12 0x17}
      - {series: 'keelson_csr_oldest_unsigned_seconds{job="keelson", signer="s"}', values: 0x10 90000x2 0x16}
      - {series: 'keelson_ca_expiry_timestamp_seconds{job="keelson", signer="s"}', values: 2678400x30}
      - {series: 'keelson_build_info{job="keelson", instance="a", version="1"}', values: 1x10 stale}
      - {series: 'keelson_build_info{job="keelson", instance="b", version="2"}', values: 1x30}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[30m])', eval_time: 30m, exp_samples: []}

  - name: everything is wrong
    interval: 1m
    input_series:
      - {series: 'up{job="keelson"}', values: 0x30}
      - {series: 'leader_election_master_status{job="keelson", name="l"}', values: 0x30}
      - {series: 'keelson_shard_held{job="keelson", name="l", shard="0"}', values: 0x30}
      - {series: 'keelson_watch_synced{job="keelson", watch="Pod"}', values: 0x30}
      - {series: 'keelson_watch_silence_seconds{job="keelson", watch="Pod"}', values: 0+60x30}
      - {series: 'rest_client_requests_total{job="keelson", code="403"}', values: 0+2x30}
      - {series: 'controller_runtime_reconcile_total{job="keelson", controller="c"}', values: 0+10x30}
      - {series: 'controller_runtime_reconcile_errors_total{job="keelson", controller="c"}', values: 0+5x30}
      - {series: 'workqueue_depth{job="keelson", controller="c", priority="0"}', values: 500x30}
      - {series: 'workqueue_longest_running_processor_seconds{job="keelson", controller="c"}', values: 0+60x30}
      - {series: 'controller_runtime_reconcile_panics_total{job="keelson", controller="c"}', values: 0x20 1x9}
      - {series: 'keelson_memory_pressure_bytes{job="keelson", watch="Pod"}', values: _x20 9e8 stale}
      - {series: 'keelson_csr_oldest_undecided_seconds{job="keelson", signer="s"}', values: 0+60x30}
      - {series: 'keelson_csr_oldest_unsigned_seconds{job="keelson", signer="s"}', values: 0+60x30}
      - {series: 'keelson_ca_expiry_timestamp_seconds{job="keelson", signer="in 20 days"}', values: 1728000x30}
      - {series: 'keelson_ca_expiry_timestamp_seconds{job="keelson", signer="expired"}', values: 0x30}
      - {series: 'keelson_build_info{job="keelson", instance="a", version="1"}', values: 1x30}
      - {series: 'keelson_build_info{job="keelson", instance="b", version="2"}', values: 1x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="KeelsonDown"}', value: 1}
          - {labels: '{alertname="KeelsonHasNoLeader"}', value: 1}
          - {labels: '{alertname="KeelsonShardUnheld"}', value: 1}
          - {labels: '{alertname="KeelsonCacheNotSynced"}', value: 1}
          - {labels: '{alertname="KeelsonWatchSilent"}', value: 1}
          - {labels: '{alertname="KeelsonRefused"}', value: 1}
          - {labels: '{alertname="KeelsonReconcilesFailing"}', value: 1}
          - {labels: '{alertname="KeelsonFallingBehind"}', value: 1}
          - {labels: '{alertname="KeelsonReconcileStuck"}', value: 1}
          - {labels: '{alertname="KeelsonReconcileThrew"}', value: 1}
          - {labels: '{alertname="KeelsonMemoryNearLimit"}', value: 1}
          - {labels: '{alertname="KeelsonRequestUndecided"}', value: 1}
          - {labels: '{alertname="KeelsonRequestUnsigned"}', value: 1}
          - {labels: '{alertname="KeelsonCAExpiresSoon"}', value: 2}
          - {labels: '{alertname="KeelsonCAAboutToExpire"}', value: 1}
          - {labels: '{alertname="KeelsonVersionsDiffer"}', value: 1}
