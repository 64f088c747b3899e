# Alerts for `snugfit proxy --metrics`. docs/metrics.md explains them.
groups:
  - name: snugfit
    rules:
      # The floor on calls keeps one large request to an idle model from firing it.
      - alert: SnugfitDemandHigh
        expr: |
          histogram_quantile(0.99, sum by (upstream, model, le) (rate(snugfit_demand_ratio_bucket[30m]))) > 0.9
          and
          sum by (upstream, model) (increase(snugfit_demand_ratio_count[30m])) >= 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            The p99 call to {{ $labels.model }} asks for {{ $value | humanizePercentage }} of its budget.
            snugfit stats names the block that grew.

      - alert: SnugfitOverflows
        expr: sum by (upstream, kind) (increase(snugfit_incidents_total{kind=~"overflow|overflow_upstream"}[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: Calls to {{ $labels.upstream }} are being refused as too big.

      - alert: SnugfitUpstreamTruncates
        expr: sum by (upstream) (increase(snugfit_incidents_total{kind="truncated_upstream"}[10m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.upstream }} reads far less than it is sent. Check its window."

      - alert: SnugfitRecordsLost
        expr: sum by (output) (increase(snugfit_lost_records_total[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: The proxy is leaving records out of its {{ $labels.output }}.
