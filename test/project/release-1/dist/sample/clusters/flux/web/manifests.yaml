---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: web
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: login
  namespace: web
spec:
  data:
    - remoteRef:
        key: web-password
      secretKey: password
  secretStoreRef:
    kind: ClusterSecretStore
    name: vault
  target:
    name: login
    template:
      type: Opaque
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - image: example.com/web:1
          name: web
