# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: demand fires for a busy model near its budget, and not for a calm or an idle one
    interval: 1m
    input_series:
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="near", le="0.9"}', values: 0+95x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="near", le="0.95"}', values: 0+98x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="near", le="0.97"}', values: 0+100x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="near", le="+Inf"}', values: 0+100x60 }
      - { series: 'snugfit_demand_ratio_count{upstream="u", model="near"}', values: 0+100x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="calm", le="0.9"}', values: 0+995x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="calm", le="1.0"}', values: 0+1000x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="calm", le="+Inf"}', values: 0+1000x60 }
      - { series: 'snugfit_demand_ratio_count{upstream="u", model="calm"}', values: 0+1000x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="idle", le="1.0"}', values: 0+1x60 }
      - { series: 'snugfit_demand_ratio_bucket{upstream="u", model="idle", le="+Inf"}', values: 0+1x60 }
      - { series: 'snugfit_demand_ratio_count{upstream="u", model="idle"}', values: 0+1x60 }
    alert_rule_test:
      - { alertname: SnugfitDemandHigh, eval_time: 10m }
      - alertname: SnugfitDemandHigh
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warning, upstream: u, model: near }
            exp_annotations:
              summary: The p99 call to near asks for 96% of its budget. snugfit stats names the block that grew.

  - name: a single incident fires its own alert, which then clears
    interval: 1m
    input_series:
      - { series: 'snugfit_incidents_total{upstream="a", kind="overflow"}', values: 0+0x5 1+0x40 }
      - { series: 'snugfit_incidents_total{upstream="a", kind="truncated_upstream"}', values: 0+0x45 }
      - { series: 'snugfit_incidents_total{upstream="b", kind="overflow_upstream"}', values: 0+0x5 1+0x40 }
      - { series: 'snugfit_incidents_total{upstream="c", kind="truncated_upstream"}', values: 0+0x5 1+0x40 }
      - { series: 'snugfit_lost_records_total{output="spans"}', values: 0+0x5 1+0x40 }
    alert_rule_test:
      - { alertname: SnugfitOverflows, eval_time: 4m }
      - alertname: SnugfitOverflows
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, upstream: a, kind: overflow }
            exp_annotations: { summary: Calls to a are being refused as too big. }
          - exp_labels: { severity: critical, upstream: b, kind: overflow_upstream }
            exp_annotations: { summary: Calls to b are being refused as too big. }
      - alertname: SnugfitUpstreamTruncates
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, upstream: c }
            exp_annotations: { summary: c reads far less than it is sent. Check its window. }
      - alertname: SnugfitRecordsLost
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning, output: spans }
            exp_annotations: { summary: The proxy is leaving records out of its spans. }
      - { alertname: SnugfitOverflows, eval_time: 30m }
      - { alertname: SnugfitUpstreamTruncates, eval_time: 30m }
      - { alertname: SnugfitRecordsLost, eval_time: 30m }
