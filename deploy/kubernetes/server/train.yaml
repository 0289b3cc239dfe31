apiVersion: apps/v1
kind: Deployment
metadata:
  name: radialine-train
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: train }
  template:
    metadata:
      labels: { app.kubernetes.io/component: train }
    spec:
      terminationGracePeriodSeconds: 615
      containers:
        - name: radialine
          args: [--role=train, --drain-timeout=10m]
          # The limits set the number of threads and workers, and --max-memory.
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { cpu: "2", memory: 4Gi }
---
# Only for Prometheus to find the workers by.
apiVersion: v1
kind: Service
metadata:
  name: radialine-train
spec:
  clusterIP: None
  selector: { app.kubernetes.io/component: train }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
# A job uses all of its pod's cores, so this adds pods until some are idle.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: radialine-train
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: radialine-train }
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  behavior:
    scaleDown: { stabilizationWindowSeconds: 900 }
