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
  annotations:
    fleetc.dev/expand-templates: "true"
data:
  STORE: "{{ .clusterName }}"
  CURRENCY: "{{ .currency }}"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
  namespace: till
  annotations:
    fleetc.dev/restart-on: store
spec:
  replicas: 2
  selector:
    matchLabels:
      app: till
  template:
    metadata:
      labels:
        app: till
    spec:
      containers:
        - name: till
          image: example.com/edge/till:2.0.1
          envFrom:
            - configMapRef:
                name: store
