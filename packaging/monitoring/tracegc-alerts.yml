# Alert rules for Prometheus, on the metrics that tracegc-metrics.timer writes.
groups:
  - name: tracegc
    rules:
      - alert: TracegcHiddenPointers
        expr: tracegc_health{state="unsafe"} == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.program }} hides pointers: do not run it with mode=collect"
          description: "`tracegc audit {{ $labels.pid }}` shows where."

      - alert: TracegcStoodDown
        expr: max by (instance, program, reason) (tracegc_standing_down) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Nothing is reclaimed in {{ $labels.program }}"
          description: "Its cycles are skipped: {{ $labels.reason }}."

      - alert: TracegcMemoryGrows
        expr: tracegc_health{state="growing"} == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.program }} grows in spite of the collector"
          description: "`tracegc stats {{ $labels.pid }}` says where."

      - alert: TracegcLongStalls
        expr: >
          increase(tracegc_stall_seconds_count[15m])
          - ignoring (le) increase(tracegc_stall_seconds_bucket{le="0.065536"}[15m]) > 3
        labels:
          severity: warning
        annotations:
          summary: "Cycles stall {{ $labels.program }} for over 65 ms"
          description: "`tracegc stats {{ $labels.pid }}` names the marking method."

      - alert: TracegcNoAnswer
        expr: tracegc_up == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.program }} (pid {{ $labels.pid }}) does not answer"
          description: "`tracegc ps` gives the reason."

      - alert: TracegcMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*tracegc.prom"} > 600
        labels:
          severity: warning
        annotations:
          summary: "tracegc's metrics are out of date"
          description: "See `systemctl status tracegc-metrics.service`."

      - alert: TracegcLeak
        expr: sum by (instance, program) (increase(tracegc_reclaimed_bytes_total[1h])) > 64 * 2^20
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.program }} leaks, and the collector makes up for it"
          description: "`tracegc leaks --tree PID` names the code to fix."
