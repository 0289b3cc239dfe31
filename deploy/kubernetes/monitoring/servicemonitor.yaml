apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: radialine
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: radialine }
  endpoints:
    - port: http
      interval: 15s
      authorization:
        credentials: { name: radialine, key: monitor-key }
      # The dashboards and alerts take a job to be all the replicas of one database.
      relabelings:
        - { sourceLabels: [__meta_kubernetes_namespace], targetLabel: job, replacement: $1/radialine, action: replace }
