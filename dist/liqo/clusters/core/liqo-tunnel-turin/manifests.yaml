---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: networking.liqo.io/v1beta1
kind: PublicKey
metadata:
  labels:
    liqo.io/remote-cluster-id: turin
    networking.liqo.io/gateway-resource: "true"
  name: turin
  namespace: liqo-tenant-turin
spec:
  publicKey: ztNIij/ERLoVT5C926/opAchWsmPdHQS4a9/PJGtjD8=
