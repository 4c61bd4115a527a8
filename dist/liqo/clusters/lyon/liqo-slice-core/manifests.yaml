---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: authentication.liqo.io/v1beta1
kind: ResourceSlice
metadata:
  annotations:
    liqo.io/create-virtual-node: "true"
  labels:
    liqo.io/remote-cluster-id: core
    liqo.io/remoteID: core
    liqo.io/replication: "true"
  name: core
  namespace: liqo-tenant-core
spec:
  class: default
  providerClusterID: core
  resources:
    cpu: "8"
    memory: 16Gi
    pods: "110"
