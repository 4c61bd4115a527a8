---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: ConfigMap
metadata:
  name: agent-47668c6k28
  namespace: kube-system
data:
  LOG_LEVEL: debug
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      containers:
        - envFrom:
            - configMapRef:
                name: agent-47668c6k28
          image: registry.example.com/agent:3.0.2
          name: agent
