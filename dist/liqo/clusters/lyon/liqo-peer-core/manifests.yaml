---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    fleetc.dev/prune: allow
  labels:
    liqo.io/remote-cluster-id: core
    liqo.io/tenant-namespace: "true"
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  name: liqo-tenant-core
