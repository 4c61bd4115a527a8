apiVersion: fleetc.dev/v1
kind: Binding
metadata:
  name: stores
spec:
  clusters:
    tier: store
  units: [till]
---
apiVersion: fleetc.dev/v1
kind: Override
metadata:
  name: canary
spec:
  clusters:
    canary: "true"
  image: example.com/edge/till:2.1.0
