apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: lyon
  labels:
    tier: store
spec:
  properties:
    currency: EUR
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: leeds
  labels:
    tier: store
    canary: "true"
spec:
  properties:
    currency: GBP
