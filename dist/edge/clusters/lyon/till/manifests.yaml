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
  CURRENCY: EUR
  STORE: lyon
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
        fleetc.dev/config-checksum: "52efcf96cdb46231d2e5eb35811f5daf"
      labels:
        app: till
    spec:
      containers:
        - envFrom:
            - configMapRef:
                name: store
          image: example.com/edge/till:2.0.1
          name: till
