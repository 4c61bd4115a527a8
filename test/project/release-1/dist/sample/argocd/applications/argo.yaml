---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/compare-options: ServerSideDiff=true
    argocd.argoproj.io/manifest-generate-paths: "."
  labels:
    fleetc.dev/cluster: argo
    fleetc.dev/fleet: sample
  name: sample.argo
  namespace: argocd
spec:
  destination:
    name: argo
  project: fleetc-sample
  source:
    directory:
      include: "*/manifests.yaml"
      recurse: true
    path: dist/sample/clusters/argo
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    retry:
      backoff:
        duration: 10s
        factor: 2
        maxDuration: 5m
      limit: 10
      refresh: true
    syncOptions:
      - ServerSideApply=true
      - PruneLast=true
      - FailOnSharedResource=true
