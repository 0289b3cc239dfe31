apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [serve.yaml, train.yaml]
patches:
  - path: pod.yaml
    target: { kind: Deployment }
labels:
  - pairs: { app.kubernetes.io/name: radialine }
    includeSelectors: true
