# For `promtool test rules`: one process is well, and another has every trouble.
rule_files: [tracegc-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'tracegc_up{pid="1",program="well"}', values: 1x60}
      - {series: 'tracegc_health{pid="1",program="well",state="growing"}', values: 1x10 0x50}
      - {series: 'tracegc_stall_seconds_count{pid="1",program="well"}', values: 0+9x60}
      - {series: 'tracegc_stall_seconds_bucket{pid="1",program="well",le="0.065536"}', values: 0+9x60}
      - {series: 'tracegc_reclaimed_bytes_total{pid="1",program="well"}', values: 0+1000x60}
      - {series: 'tracegc_up{pid="2",program="ill"}', values: 0x60}
      - {series: 'tracegc_health{pid="2",program="ill",state="growing"}', values: 1x60}
      - {series: 'tracegc_health{pid="2",program="ill",state="unsafe"}', values: 1x60}
      - {series: 'tracegc_standing_down{pid="2",program="ill",reason="why"}', values: 1x60}
      - {series: 'tracegc_stall_seconds_count{pid="2",program="ill"}', values: 0+9x60}
      - {series: 'tracegc_stall_seconds_bucket{pid="2",program="ill",le="0.065536"}', values: 0+8x60}
      - {series: 'tracegc_reclaimed_bytes_total{pid="2",program="ill"}', values: 0+9000000x60}
      - {series: 'node_textfile_mtime_seconds{file="/textfiles/tracegc.prom"}', values: 0x60}
    promql_expr_test:
      - expr: count by (program) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{program="ill"}', value: 6}
          - {labels: '{}', value: 1}
