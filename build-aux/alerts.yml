# SPDX-License-Identifier: GPL-2.0-or-later
# Alert rules for the metrics of blksnoop-watch(8). Copy the file to change a threshold.
#
# node_exporter goes on serving the last file of a watch that has ended, so the rules on gauges ask
# for a fresh one. The rules take -i to be a minute or less.
groups:
  - name: blksnoop
    rules:
      - alert: BlksnoopSlowDisk
        # A p99 of fewer than 100 requests would be just the slowest of them.
        expr: |
          histogram_quantile(0.99, rate(blksnoop_request_duration_seconds_bucket{op=~"read|write"}[5m])) > 0.1
          and increase(blksnoop_request_duration_seconds_count[5m]) >= 100
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has a {{ $labels.op }} p99 above 100 ms"

      - alert: BlksnoopStuckRequests
        expr: |
          blksnoop_stuck_requests > 0
          and ignoring (device) time() - blksnoop_last_update_timestamp_seconds < 180
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has {{ $value }} stuck requests"

      - alert: BlksnoopErrors
        # increase() misses the errors with which a device first appears.
        expr: |
          increase(blksnoop_errors_total[10m]) > 0
          or (blksnoop_errors_total > 0 unless last_over_time(blksnoop_errors_total[1h] offset 10m))
        labels:
          severity: critical
        annotations:
          summary: "I/O fails on {{ $labels.device }} on {{ $labels.instance }}"

      - alert: BlksnoopHeldAtCeiling
        # For more than half of the last ten minutes.
        expr: |
          avg_over_time((blksnoop_ceiling_iops + blksnoop_ceiling_bytes_per_second > bool 0)[10m:30s]) > 0.5
          and ignoring (device) time() - blksnoop_last_update_timestamp_seconds < 180
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is held at a ceiling while requests wait"

      - record: blksnoop:time_lost_seconds:increase10m
        # A series begins with its first fault, which increase() would miss. One that is new, or has
        # fallen since watch was restarted, counts in full.
        expr: |
          sum without (where, cgroup) (
            blksnoop_time_lost_seconds_total - last_over_time(blksnoop_time_lost_seconds_total[1h] offset 10m) >= 0
            or blksnoop_time_lost_seconds_total
          )

      - alert: BlksnoopFailingDisk
        expr: blksnoop:time_lost_seconds:increase10m{why=~"timeout|errors|hung"} > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is failing ({{ $labels.why }}): check its hardware"

      - alert: BlksnoopDegradedDisk
        # Sound disks and arrays have such moments too.
        expr: blksnoop:time_lost_seconds:increase10m{why=~"busy|slowed"} > 10
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is degraded ({{ $labels.why }}): check its hardware"

      - alert: BlksnoopNoSpace
        expr: blksnoop:time_lost_seconds:increase10m{why="no_space"} > 0
        labels:
          severity: critical
        annotations:
          summary: "Writes to {{ $labels.device }} on {{ $labels.instance }} wait for space in its pool"

      - alert: BlksnoopSuspended
        # Each backup and resize does so briefly.
        expr: blksnoop:time_lost_seconds:increase10m{why="suspended"} > 60
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is kept suspended or frozen"

      - alert: BlksnoopShortOfMemory
        expr: blksnoop:time_lost_seconds:increase10m{why=~"swap|refault"} > 60
        labels:
          severity: warning
        annotations:
          summary: "Processes wait for pages from {{ $labels.device }} on {{ $labels.instance }} ({{ $labels.why }}): they need more memory"

      - alert: BlksnoopLostEvents
        expr: increase(blksnoop_lost_events_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "The disk metrics of {{ $labels.instance }} are incomplete: give watch a larger --buffer-size, or --light"

      - alert: BlksnoopStaleMetrics
        expr: time() - blksnoop_last_update_timestamp_seconds >= 180
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "The disk metrics of {{ $labels.instance }} are stale: watch has ended, or their disk hangs or is full"
