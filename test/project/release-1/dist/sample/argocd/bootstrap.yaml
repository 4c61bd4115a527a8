---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  annotations:
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false"
    argocd.argoproj.io/sync-wave: "-1"
  name: fleetc-sample
  namespace: argocd
spec:
  clusterResourceWhitelist:
    - group: "*"
      kind: "*"
  description: The fleet sample
  destinations:
    - name: "*"
      namespace: "*"
    - namespace: argocd
      server: https://kubernetes.default.svc
  sourceRepos:
    - https://git.example.com/fleet.git
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/compare-options: ServerSideDiff=true
    argocd.argoproj.io/manifest-generate-paths: "."
    argocd.argoproj.io/sync-options: "Prune=false,Delete=false"
  name: fleetc-sample
  namespace: argocd
spec:
  destination:
    namespace: argocd
    server: https://kubernetes.default.svc
  project: fleetc-sample
  source:
    directory:
      include: "{bootstrap.yaml,applications/*.yaml}"
      recurse: true
    path: dist/sample/argocd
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
