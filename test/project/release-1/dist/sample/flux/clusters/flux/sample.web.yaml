---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: sample.web
  namespace: flux-system
spec:
  interval: 10m
  path: "./dist/sample/flux/units/flux/web"
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: GitRepository
    name: fleetc-sample
  timeout: 300s
  wait: true
