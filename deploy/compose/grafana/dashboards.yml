apiVersion: 1
providers:
  - name: radialine
    folder: Radialine
    type: file
    options:
      path: /etc/grafana/dashboards
