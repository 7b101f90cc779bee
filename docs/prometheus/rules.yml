# Example alert rules. They assume that the scrape job is named swapwatch.
# Check a change with: promtool test rules rules.test.yml
groups:
  - name: swapwatch
    rules:
      - alert: SwapwatchCriticalFinding
        expr: increase(swapwatch_alerts_total{severity="critical"}[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.kind }} on {{ $labels.instance }}: run swapwatch sessions there."

      - alert: SwapwatchSessionOnAnotherModel
        expr: swapwatch_displaced_sessions > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A session on {{ $labels.instance }} stays on a model that nobody chose."

      - alert: SwapwatchSwitchesAcrossTheTeam
        expr: count(increase(swapwatch_alerts_total{kind="model-switch",severity="warning"}[15m]) > 0) >= 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} machines had a switch that nobody chose: check the provider."

      - alert: SwapwatchDown
        expr: up{job="swapwatch"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is on, but swapwatch does not answer."

      # With remote write, a machine that is off sends nothing at all, not even up == 0.
      - alert: SwapwatchMachineSilent
        expr: max_over_time(up{job="swapwatch"}[7d]) unless max_over_time(up{job="swapwatch"}[3d])
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.instance }} has sent nothing for three days."

      - alert: SwapwatchNotKeepingUp
        expr: swapwatch_store_failing == 1 or swapwatch_unreadable_paths > 0 or swapwatch_backlog_files > 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "swapwatch on {{ $labels.instance }} is not keeping up: run swapwatch status there."

      # The desktop is left out, because a machine with no desktop session fails there for good.
      - alert: SwapwatchSinkFailing
        expr: swapwatch_sink_failing{sink!="desktop"} == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Alerts from {{ $labels.instance }} do not reach {{ $labels.sink }}."

      - alert: SwapwatchAlertsSkipped
        expr: increase(swapwatch_sink_skipped_alerts_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.sink }} rejected alerts from {{ $labels.instance }}: run swapwatch status there."
