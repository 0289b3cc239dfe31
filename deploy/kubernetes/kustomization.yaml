# The server and its monitoring. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: radialine
resources:
  - server
  - monitoring # Needs the Prometheus Operator.
images:
  - name: radialine
    newName: registry.example.com/radialine
    newTag: dev
