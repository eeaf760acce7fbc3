# For `promtool test rules`.
rule_files: [../../cron/prometheus-rules.yml]
tests:
  - name: all is well, until mosaic stops after 20 minutes
    interval: 1m
    input_series:
      - {series: mosaic_last_run_timestamp_seconds, values: 0+60x20 1200x30}
      - {series: 'mosaic_source_stale{source="a"}', values: 0x50}
      - {series: 'mosaic_source_partial{source="a"}', values: 0x50}
      - {series: 'mosaic_nothing_can_start{source="a"}', values: 0x50}
      - {series: 'mosaic_service_up{source="a",service="negotiator"}', values: 1x50}
      - {series: 'mosaic_problem_nodes{source="a",kind="down"}', values: 0x5 1x4 0x40}
      - {series: 'mosaic_trouble{part="history"}', values: 0x50}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[35m])', eval_time: 35m, exp_samples: []}
    alert_rule_test:
      - alertname: MosaicHasStopped
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "mosaic has not run for 15 minutes, so its other alerts are out of date"}
  - name: everything is wrong
    interval: 1m
    input_series:
      - {series: 'mosaic_source_stale{source="a"}', values: 1x20}
      - {series: 'mosaic_source_partial{source="b"}', values: 1x20}
      - {series: 'mosaic_nothing_can_start{source="b"}', values: 1x20}
      - {series: 'mosaic_nothing_can_start{source="c",partition="gpu"}', values: 1x20}
      - {series: 'mosaic_service_up{source="b",service="schedd",name="ap1"}', values: 0x20}
      - {series: 'mosaic_problem_nodes{source="c",kind="faulty"}', values: 3x20}
      - {series: 'mosaic_trouble{part="history"}', values: 1x20}
    alert_rule_test:
      - alertname: MosaicHasStopped
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "mosaic has not run for 15 minutes, so its other alerts are out of date"}
      - alertname: MosaicSourceStale
        eval_time: 15m
        exp_alerts:
          - {exp_labels: {severity: critical, source: a}, exp_annotations: {summary: a has no fresh data}}
      - alertname: MosaicSourcePartial
        eval_time: 15m
        exp_alerts:
          - {exp_labels: {severity: warning, source: b}, exp_annotations: {summary: Some of the data of b is missing}}
      - alertname: ClusterNothingCanStart
        eval_time: 1m
        exp_alerts:
          - {exp_labels: {severity: critical, source: b}, exp_annotations: {summary: Nothing can start in b}}
          - exp_labels: {severity: critical, source: c, partition: gpu}
            exp_annotations: {summary: Nothing can start in partition gpu of c}
      - alertname: ClusterDaemonStopped
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, source: b, service: schedd, name: ap1}
            exp_annotations: {summary: The schedd ap1 of b has stopped}
      - alertname: ClusterNodesBroken
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, source: c, kind: faulty}
            exp_annotations: {summary: "Nodes of c that are faulty: 3"}
      - alertname: MosaicTrouble
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, part: history}
            exp_annotations: {summary: mosaic has trouble with its history; run mosaic doctor}
