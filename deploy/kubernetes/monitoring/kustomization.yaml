apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [servicemonitor.yaml, prometheusrule.yaml, ../../grafana]
labels:
  - pairs:
      app.kubernetes.io/name: radialine
      # The Prometheus of kube-prometheus-stack selects only resources labeled with its Helm release name.
      release: kube-prometheus-stack
