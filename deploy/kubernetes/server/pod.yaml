# What the pods of both Deployments share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    spec:
      automountServiceAccountToken: false
      # A Service's variables would start with RADIALINE_, as the server's settings do.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: radialine
          image: radialine
          ports:
            - { name: http, containerPort: 8080 }
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: radialine, key: database-url }
            - name: CALLER_KEYS
              valueFrom:
                secretKeyRef: { name: radialine, key: api-keys }
            - name: MONITOR_KEY
              valueFrom:
                secretKeyRef: { name: radialine, key: monitor-key }
            - name: RADIALINE_API_KEYS
              value: |
                $(CALLER_KEYS)
                monitor:$(MONITOR_KEY)
          # A new replica may have to wait while another migrates the schema.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
