# Prometheus alert rules for `offbeat watch --listen`.
groups:
  - name: offbeat
    rules:
      - alert: OffbeatIncident
        expr: offbeat_incident_severity >= 1
        annotations:
          summary: "{{ $labels.kind }} in {{ $labels.channel }} {{ $labels.series }}"
      # An incident may open and close between two scrapes.
      - alert: OffbeatBriefIncident
        expr: increase(offbeat_incidents_total[5m]) > 0 unless max_over_time(offbeat_open_incidents[5m]) > 0
        annotations:
          summary: "A brief incident in {{ $labels.series }}"
      - alert: OffbeatNotWatching
        expr: up{job="offbeat"} == 0 or offbeat_unchecked == 1
        for: 5m
        annotations:
          summary: "offbeat is not checking {{ or $labels.series $labels.instance }}"
      - alert: OffbeatOverCap
        expr: offbeat_series_over_cap > 0
        annotations:
          summary: "{{ $value }} series of {{ or $labels.query $labels.instance }} are over --max-series"
      # A new series learns for three days at most.
      - alert: OffbeatStillLearning
        expr: offbeat_learning == 1
        for: 4d
        annotations:
          summary: "offbeat has too few rows to learn {{ $labels.series }}"
