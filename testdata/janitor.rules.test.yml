# For `promtool test rules`. Datacenter "well" is fine throughout, and all is wrong in "ill".
rule_files: [janitor.rules.yml]
evaluation_interval: 5m
tests:
  - interval: 5m
    input_series:
      - {series: 'snaptool_janitor_run_timestamp_seconds{datacenter="well"}', values: 0+300x40}
      - {series: 'snaptool_janitor_ok{datacenter="well"}', values: 1 0 0 1+0x37}
      - {series: 'snaptool_janitor_recommended_limit_bytes{datacenter="well"}', values: 700+0x40}
      - {series: 'snaptool_janitor_server_memory_limit_bytes{datacenter="well",server="a"}', values: 1000+0x40}
      - {series: 'snaptool_janitor_server_start_seconds{datacenter="well",server="a"}', values: 5+0x40}
      - {series: 'snaptool_janitor_server_start_limit_seconds{datacenter="well",server="a"}', values: 20+0x40}
      - {series: 'snaptool_janitor_unlisted_instances{datacenter="well",reason="recent"}', values: 500+0x40}
      - {series: 'snaptool_janitor_run_timestamp_seconds{datacenter="ill"}', values: 0+0x40}
      - {series: 'snaptool_janitor_ok{datacenter="ill"}', values: 0+0x40}
      - {series: 'snaptool_janitor_recommended_limit_bytes{datacenter="ill"}', values: 900+0x40}
      - {series: 'snaptool_janitor_server_memory_limit_bytes{datacenter="ill",server="a"}', values: 1000+0x40}
      - {series: 'snaptool_janitor_server_memory_limit_bytes{datacenter="ill",server="b"}', values: 500+0x40}
      - {series: 'snaptool_janitor_server_start_seconds{datacenter="ill",server="b"}', values: 70+0x40}
      - {series: 'snaptool_janitor_server_start_limit_seconds{datacenter="ill",server="b"}', values: 20+0x40}
      - {series: 'snaptool_janitor_unlisted_instances{datacenter="ill",reason="undated"}', values: 500+0x40}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 15m, exp_samples: []}
      - {expr: 'max_over_time(ALERTS{alertstate="firing",datacenter="well"}[3h])', eval_time: 3h, exp_samples: []}
      - expr: count by (alertname, server) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="ConsulRestartWouldRunOutOfMemory",server="b"}', value: 1}
          - {labels: '{alertname="ConsulRestartWouldFailItsProbe",server="b"}', value: 1}
          - {labels: '{alertname="ConsulStateNearMemoryLimit",server="a"}', value: 1}
          - {labels: '{alertname="ConsulStateNearMemoryLimit",server="b"}', value: 1}
          - {labels: '{alertname="SnaptoolJanitorNeedsAPerson"}', value: 1}
          - {labels: '{alertname="SnaptoolJanitorKeepsUnlisted"}', value: 1}
          - {labels: '{alertname="SnaptoolJanitorSilent"}', value: 1}
  - input_series: []
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="SnaptoolJanitorSilent"}', value: 1}]
