rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a new critical finding fires, and an old one or a warning does not
    interval: 1m
    input_series:
      - { series: 'swapwatch_alerts_total{instance="a",kind="effect-repeated",severity="critical"}', values: 0x5 1x30 }
      - { series: 'swapwatch_alerts_total{instance="b",kind="effect-repeated",severity="critical"}', values: 4x36 }
      - { series: 'swapwatch_alerts_total{instance="c",kind="refusal",severity="warning"}', values: 0+1x36 }
    alert_rule_test:
      - eval_time: 8m
        alertname: SwapwatchCriticalFinding
        exp_alerts:
          - exp_labels: { instance: a, kind: effect-repeated, severity: critical }
            exp_annotations: { summary: "effect-repeated on a: run swapwatch sessions there." }
      - { eval_time: 30m, alertname: SwapwatchCriticalFinding, exp_alerts: [] }

  - name: a session that stays displaced fires, and one that goes back does not
    interval: 1m
    input_series:
      - { series: 'swapwatch_displaced_sessions{instance="a"}', values: 1x20 }
      - { series: 'swapwatch_displaced_sessions{instance="b"}', values: 1x10 0x10 }
    alert_rule_test:
      - eval_time: 20m
        alertname: SwapwatchSessionOnAnotherModel
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations: { summary: A session on a stays on a model that nobody chose. }

  - name: switches on three machines fire, and on two do not
    interval: 1m
    input_series:
      - { series: 'swapwatch_alerts_total{instance="a",kind="model-switch",severity="warning"}', values: 0x2 1x10 }
      - { series: 'swapwatch_alerts_total{instance="b",kind="model-switch",severity="warning"}', values: 0x2 5x10 }
      - { series: 'swapwatch_alerts_total{instance="c",kind="model-switch",severity="warning"}', values: 0x8 1x4 }
    alert_rule_test:
      - { eval_time: 6m, alertname: SwapwatchSwitchesAcrossTheTeam, exp_alerts: [] }
      - eval_time: 11m
        alertname: SwapwatchSwitchesAcrossTheTeam
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "3 machines had a switch that nobody chose: check the provider." }

  - name: a dead daemon fires, and a restart does not
    interval: 1m
    input_series:
      - { series: 'up{job="swapwatch",instance="a"}', values: 1 0x10 }
      - { series: 'up{job="swapwatch",instance="b"}', values: 1x8 0x2 }
    alert_rule_test:
      - eval_time: 10m
        alertname: SwapwatchDown
        exp_alerts:
          - exp_labels: { job: swapwatch, instance: a, severity: warning }
            exp_annotations: { summary: "a is on, but swapwatch does not answer." }

  - name: a machine that stopped reporting fires, and one that was off for a weekend does not
    interval: 1h
    input_series:
      - { series: 'up{job="swapwatch",instance="a"}', values: 1x2 }
      - { series: 'up{job="swapwatch",instance="b"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 80h
        alertname: SwapwatchMachineSilent
        exp_alerts:
          - exp_labels: { job: swapwatch, instance: a, severity: info }
            exp_annotations: { summary: a has sent nothing for three days. }

  - name: a full disk, an unreadable folder or a lasting backlog fires, and a first read of history does not
    interval: 1m
    input_series:
      - { series: 'swapwatch_store_failing{instance="a"}', values: 1x20 }
      - { series: 'swapwatch_backlog_files{instance="b"}', values: 500x20 }
      - { series: 'swapwatch_backlog_files{instance="c"}', values: 9000x3 0x17 }
      - { series: 'swapwatch_unreadable_paths{instance="d"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: SwapwatchNotKeepingUp
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations: { summary: "swapwatch on a is not keeping up: run swapwatch status there." }
          - exp_labels: { instance: b, severity: warning }
            exp_annotations: { summary: "swapwatch on b is not keeping up: run swapwatch status there." }
          - exp_labels: { instance: d, severity: warning }
            exp_annotations: { summary: "swapwatch on d is not keeping up: run swapwatch status there." }

  - name: a failing webhook fires, and a missing desktop does not
    interval: 1m
    input_series:
      - { series: 'swapwatch_sink_failing{instance="a",sink="slack"}', values: 1x20 }
      - { series: 'swapwatch_sink_failing{instance="a",sink="desktop"}', values: 1x20 }
    alert_rule_test:
      - eval_time: 20m
        alertname: SwapwatchSinkFailing
        exp_alerts:
          - exp_labels: { instance: a, sink: slack, severity: warning }
            exp_annotations: { summary: Alerts from a do not reach slack. }
