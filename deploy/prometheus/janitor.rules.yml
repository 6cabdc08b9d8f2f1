groups:
  - name: snaptool-janitor
    rules:
      - alert: ConsulRestartWouldRunOutOfMemory
        expr: >
          snaptool_janitor_server_memory_limit_bytes
          < ignoring (server) group_left snaptool_janitor_recommended_limit_bytes
        # The figure is from before a run's removals, so the next run may clear it.
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.server }} would be killed for memory at its next start. Don't restart it."
      - alert: ConsulRestartWouldFailItsProbe
        expr: snaptool_janitor_server_start_seconds > snaptool_janitor_server_start_limit_seconds
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: "A probe would kill {{ $labels.server }} before it has loaded its state."
      - alert: ConsulStateNearMemoryLimit
        expr: >
          0.8 * snaptool_janitor_server_memory_limit_bytes
          < ignoring (server) group_left snaptool_janitor_recommended_limit_bytes
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A restart of {{ $labels.server }} needs over 80% of its memory limit."
      - alert: SnaptoolJanitorNeedsAPerson
        expr: snaptool_janitor_ok == 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "The janitor of {{ $labels.datacenter }} has left something dead. Its log says why."
      - alert: SnaptoolJanitorKeepsUnlisted
        expr: snaptool_janitor_unlisted_instances{reason!="recent"} > 100
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.datacenter }} keeps many instances that have no pod: {{ $labels.reason }}."
      - alert: SnaptoolJanitorSilent
        expr: time() - snaptool_janitor_run_timestamp_seconds > 3600 or absent(snaptool_janitor_run_timestamp_seconds)
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "No run of the janitor has reported for over an hour."
