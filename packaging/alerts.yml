# Prometheus alert rules. They expect the servers in a job called bobbin. docs/runbook.md says what to do.
groups:
  - name: bobbin
    rules:
      - alert: BobbinDown
        expr: up{job="bobbin"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has stopped, or its disk is stuck"
      - alert: BobbinAlarm
        expr: bobbin_alarms > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has an alarm, which `bobbin status` explains"
      - alert: BobbinRecordsSetAside
        expr: bobbin_records_set_aside > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} record(s) will not be recovered. See `bobbin quarantine list`"
      - alert: BobbinQuotaNear
        expr: bobbin_record_bytes / bobbin_quota_bytes > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Records take {{ $value | humanizePercentage }} of the quota. See `bobbin usage`"
      - alert: BobbinRefusesWrites
        expr: increase(bobbin_replies_total{code="FULL"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has refused work for lack of room"
      - alert: BobbinSlowFlushes
        expr: histogram_quantile(0.99, rate(bobbin_flush_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One flush in a hundred on {{ $labels.instance }} takes over {{ $value | humanizeDuration }}"
      - alert: BobbinNoLiveHolder
        expr: bobbin_holder_live == 0 and bobbin_live_apps > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Apps are live, and neither a ResourceManager nor the scheduler looks after them"
      - alert: BobbinHolderFlaps
        expr: increase(bobbin_claims_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "The store keeps changing hands"
      - alert: BobbinNodesUnhealthy
        expr: >
          sum without (state) (bobbin_nodes{state="UNHEALTHY"})
          / sum without (state) (bobbin_nodes{state=~"RUNNING|UNHEALTHY"}) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the nodes are unhealthy. `bobbin list nodes` says why"
      - alert: BobbinNoLeader
        expr: bobbin_cluster_has_leader == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} knows no leader"
      - alert: BobbinMemberUnfit
        expr: bobbin_member_fit == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The member {{ $labels.member }} cannot stand in for the leader. See `bobbin cluster`"
      - alert: BobbinMemberLags
        expr: bobbin_member_lag_entries > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The member {{ $labels.member }} is {{ $value }} entries behind"
