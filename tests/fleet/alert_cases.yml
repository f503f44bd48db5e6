# SPDX-License-Identifier: GPL-2.0-or-later
# For "promtool test rules". Each case has series that must alert beside some that must not.
rule_files:
  - ../../build-aux/alerts.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="slow",op="read",le="0.1"}', values: 0+970x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="slow",op="read",le="0.15"}', values: 0+1000x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="slow",op="read",le="+Inf"}', values: 0+1000x20}
      - {series: 'blksnoop_request_duration_seconds_count{instance="a",device="slow",op="read"}', values: 0+1000x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="fine",op="read",le="0.1"}', values: 0+995x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="fine",op="read",le="0.15"}', values: 0+1000x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="fine",op="read",le="+Inf"}', values: 0+1000x20}
      - {series: 'blksnoop_request_duration_seconds_count{instance="a",device="fine",op="read"}', values: 0+1000x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="quiet",op="read",le="0.1"}', values: 0+0x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="quiet",op="read",le="0.15"}', values: 0+1x20}
      - {series: 'blksnoop_request_duration_seconds_bucket{instance="a",device="quiet",op="read",le="+Inf"}', values: 0+1x20}
      - {series: 'blksnoop_request_duration_seconds_count{instance="a",device="quiet",op="read"}', values: 0+1x20}
    alert_rule_test:
      - {alertname: BlksnoopSlowDisk, eval_time: 5m}
      - alertname: BlksnoopSlowDisk
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: slow, op: read}
            exp_annotations: {summary: slow on a has a read p99 above 100 ms}

  # The watch on "ended" stopped at time 0, with its gauges up.
  - interval: 1m
    input_series:
      - {series: 'blksnoop_last_update_timestamp_seconds{instance="a"}', values: 0+60x30}
      - {series: 'blksnoop_last_update_timestamp_seconds{instance="ended"}', values: 0+0x30}
      - {series: 'blksnoop_stuck_requests{instance="a",device="sda"}', values: 0+0x5 3+0x5 0+0x18}
      - {series: 'blksnoop_stuck_requests{instance="a",device="sdb"}', values: 0+0x30}
      - {series: 'blksnoop_stuck_requests{instance="ended",device="sda"}', values: 3+0x30}
      - {series: 'blksnoop_ceiling_iops{instance="a",device="sda"}', values: 0+0x30}
      - {series: 'blksnoop_ceiling_bytes_per_second{instance="a",device="sda"}', values: 9+0x6 0 9+0x7 0+0x14}
      - {series: 'blksnoop_ceiling_iops{instance="a",device="sdb"}', values: 0+0x8 450 450 0+0x19}
      - {series: 'blksnoop_ceiling_bytes_per_second{instance="a",device="sdb"}', values: 0+0x30}
      - {series: 'blksnoop_ceiling_iops{instance="ended",device="sda"}', values: 450+0x30}
      - {series: 'blksnoop_ceiling_bytes_per_second{instance="ended",device="sda"}', values: 0+0x30}
    alert_rule_test:
      - alertname: BlksnoopStuckRequests
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: sda}
            exp_annotations: {summary: sda on a has 3 stuck requests}
      - {alertname: BlksnoopStuckRequests, eval_time: 13m}
      - alertname: BlksnoopHeldAtCeiling
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: sda}
            exp_annotations: {summary: sda on a is held at a ceiling while requests wait}
      - {alertname: BlksnoopHeldAtCeiling, eval_time: 25m}
      - alertname: BlksnoopStaleMetrics
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, instance: ended}
            exp_annotations:
              summary: "The disk metrics of ended are stale: watch has ended, or their disk hangs or is full"

  - interval: 1m
    input_series:
      - {series: 'blksnoop_errors_total{instance="a",device="failing"}', values: 0+0x17 1+0x22}
      - {series: 'blksnoop_errors_total{instance="a",device="new"}', values: _x18 2+0x22}
      - {series: 'blksnoop_errors_total{instance="a",device="old"}', values: 5+0x40}
      - {series: 'blksnoop_lost_events_total{instance="a"}', values: 0+0x17 700+0x22}
      - {series: 'blksnoop_lost_events_total{instance="b"}', values: 700+0x40}
    alert_rule_test:
      - alertname: BlksnoopErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: failing}
            exp_annotations: {summary: I/O fails on failing on a}
          - exp_labels: {severity: critical, instance: a, device: new}
            exp_annotations: {summary: I/O fails on new on a}
      - {alertname: BlksnoopErrors, eval_time: 35m}
      - alertname: BlksnoopLostEvents
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: "The disk metrics of a are incomplete: give watch a larger --buffer-size, or --light"
      - {alertname: BlksnoopLostEvents, eval_time: 35m}

  # The faults come at 18m. The series of "old" were there before, and do not change.
  - interval: 1m
    input_series:
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="new",where="device",why="timeout"}', values: _x18 30+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="again",where="device",why="hung"}', values: 5+0x17 7+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="restarted",where="device",why="errors"}', values: 9+0x3 stale _x13 1+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="old",where="device",why="timeout"}', values: 30+0x40}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="old",where="stack",why="no_space"}', values: 30+0x12 _x7 30+0x20}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="san",where="device",why="busy"}', values: _x18 15+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="worn",where="device",why="slowed"}', values: 100+0x17 120+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="hiccup",where="device",why="slowed"}', values: 100+0x17 101+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="thin",where="stack",why="no_space"}', values: _x18 2+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="stuck",where="stack",why="suspended",cgroup="/db"}', values: _x18 40+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="stuck",where="filesystem",why="suspended",cgroup="/web"}', values: _x18 40+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="backup",where="filesystem",why="suspended"}', values: _x18 3+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="zram0",where="memory",why="swap"}', values: _x18 90+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="sda",where="memory",why="refault"}', values: _x18 5+0x22}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="md0",where="stack",why="maintenance"}', values: 0+600x40}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="md0",where="stack",why="snapshot"}', values: 0+600x40}
      - {series: 'blksnoop_time_lost_seconds_total{instance="a",device="md0",where="stack",why="discard"}', values: 0+600x40}
    alert_rule_test:
      - alertname: BlksnoopFailingDisk
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: new, why: timeout}
            exp_annotations: {summary: "new on a is failing (timeout): check its hardware"}
          - exp_labels: {severity: critical, instance: a, device: again, why: hung}
            exp_annotations: {summary: "again on a is failing (hung): check its hardware"}
          - exp_labels: {severity: critical, instance: a, device: restarted, why: errors}
            exp_annotations: {summary: "restarted on a is failing (errors): check its hardware"}
      - {alertname: BlksnoopFailingDisk, eval_time: 35m}
      - alertname: BlksnoopDegradedDisk
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: san, why: busy}
            exp_annotations: {summary: "san on a is degraded (busy): check its hardware"}
          - exp_labels: {severity: warning, instance: a, device: worn, why: slowed}
            exp_annotations: {summary: "worn on a is degraded (slowed): check its hardware"}
      - {alertname: BlksnoopDegradedDisk, eval_time: 35m}
      - alertname: BlksnoopNoSpace
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: thin, why: no_space}
            exp_annotations: {summary: "Writes to thin on a wait for space in its pool"}
      - {alertname: BlksnoopNoSpace, eval_time: 35m}
      - alertname: BlksnoopSuspended
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, device: stuck, why: suspended}
            exp_annotations: {summary: "stuck on a is kept suspended or frozen"}
      - {alertname: BlksnoopSuspended, eval_time: 35m}
      - alertname: BlksnoopShortOfMemory
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, device: zram0, why: swap}
            exp_annotations: {summary: "Processes wait for pages from zram0 on a (swap): they need more memory"}
      - {alertname: BlksnoopShortOfMemory, eval_time: 35m}
    promql_expr_test:
      - {expr: 'ALERTS{device="md0"}', eval_time: 20m, exp_samples: []}
