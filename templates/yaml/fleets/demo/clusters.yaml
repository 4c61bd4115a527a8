# yaml-language-server: $schema=../../node_modules/fleetc/schemas/fleetc.json
# A cluster's name is also its kubeconfig context, unless you give it spec.context.
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: staging
  labels:
    env: staging
spec:
  properties:
    region: eu-west
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: paris
  labels:
    env: prod
spec:
  properties:
    region: eu-west
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: ohio
  labels:
    env: prod
spec:
  properties:
    region: us-east
