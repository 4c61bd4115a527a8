---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  name: till
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: store
  namespace: till
data:
  CURRENCY: GBP
  STORE: leeds
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
  namespace: till
spec:
  replicas: 2
  selector:
    matchLabels:
      app: till
  template:
    metadata:
      annotations:
        fleetc.dev/config-checksum: "6b441c16c9d317a4f4ecc504bdea5d10"
      labels:
        app: till
    spec:
      containers:
        - envFrom:
            - configMapRef:
                name: store
          image: example.com/edge/till:2.1.0
          name: till
