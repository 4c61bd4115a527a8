---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: networking.liqo.io/v1beta1
kind: PublicKey
metadata:
  labels:
    liqo.io/remote-cluster-id: lyon
    networking.liqo.io/gateway-resource: "true"
  name: lyon
  namespace: liqo-tenant-lyon
spec:
  publicKey: zjcUqXpj5yMv7AtvNBBs8krDJ9udUDa4ZDWc1f9zvh8=
