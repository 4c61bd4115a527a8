# yaml-language-server: $schema=../../node_modules/fleetc/schemas/fleetc.json
apiVersion: fleetc.dev/v1
kind: Binding
metadata:
  name: everywhere
spec:
  clusters: all
  units: [web] # Objects fall into the unit that is named after their namespace.
---
apiVersion: fleetc.dev/v1
kind: Override
metadata:
  name: prod-size
spec:
  clusters:
    env: prod
  target:
    kind: Deployment
  replicas: 3
