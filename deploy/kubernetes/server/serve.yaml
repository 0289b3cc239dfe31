apiVersion: apps/v1
kind: Deployment
metadata:
  name: radialine-serve
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: serve }
  template:
    metadata:
      labels: { app.kubernetes.io/component: serve }
    spec:
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: serve }
      containers:
        - name: radialine
          args: [--role=serve, --shutdown-delay=5s, --drain-timeout=30s]
          # No limit on CPU, because throttling would show as latency.
          # The memory is a training pod's, because this pod rejects any job that exceeds its own memory budget.
          resources:
            requests: { cpu: "1", memory: 4Gi }
            limits: { memory: 4Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: radialine
spec:
  selector: { app.kubernetes.io/component: serve }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: radialine-serve
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: radialine-serve }
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: radialine-serve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: serve }
