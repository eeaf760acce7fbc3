# Alerting rules for the file that `metrics` names. Add this one to `rule_files` in prometheus.yml.
# The times suit a run every five minutes.
groups:
  - name: mosaic
    rules:
      - alert: MosaicHasStopped
        expr: time() - mosaic_last_run_timestamp_seconds > 900 or absent(mosaic_last_run_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "mosaic has not run for 15 minutes, so its other alerts are out of date"}
      - alert: MosaicSourceStale
        expr: mosaic_source_stale == 1
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.source }} has no fresh data"}
      - alert: MosaicSourcePartial
        expr: mosaic_source_partial == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Some of the data of {{ $labels.source }} is missing"}
      - alert: ClusterNothingCanStart
        expr: mosaic_nothing_can_start == 1
        labels: {severity: critical}
        annotations:
          summary: "Nothing can start in {{ with $labels.partition }}partition {{ . }} of {{ end }}{{ $labels.source }}"
      - alert: ClusterDaemonStopped
        expr: mosaic_service_up == 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.service }} {{ with $labels.name }}{{ . }} {{ end }}of {{ $labels.source }} has stopped"
      - alert: ClusterNodesBroken
        expr: mosaic_problem_nodes > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Nodes of {{ $labels.source }} that are {{ $labels.kind }}: {{ $value }}"}
      - alert: MosaicTrouble
        expr: mosaic_trouble == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "mosaic has trouble with its {{ $labels.part }}; run mosaic doctor"}
