---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: fleetc-sample
  namespace: flux-system
spec:
  ignore: |
    /*
    !/dist/
    /dist/*
    !/dist/sample/
    /dist/sample/*
    !/dist/sample/clusters/
    /dist/sample/clusters/*
    !/dist/sample/clusters/flux/
    !/dist/sample/flux/
    /dist/sample/flux/*
    !/dist/sample/flux/clusters/
    /dist/sample/flux/clusters/*
    !/dist/sample/flux/clusters/flux/
    !/dist/sample/flux/units/
    /dist/sample/flux/units/*
    !/dist/sample/flux/units/flux/
  interval: 1m
  ref:
    branch: main
  url: https://git.example.com/fleet.git
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: fleetc-sample
  namespace: flux-system
spec:
  deletionPolicy: Orphan
  interval: 10m
  path: "./dist/sample/flux/clusters/flux"
  prune: true
  retryInterval: 1m
  sourceRef:
    kind: GitRepository
    name: fleetc-sample
  timeout: 2m
