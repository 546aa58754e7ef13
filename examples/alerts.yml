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
