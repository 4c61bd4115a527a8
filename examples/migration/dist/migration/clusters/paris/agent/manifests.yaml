---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: ConfigMap
metadata:
  name: agent-hf678c7m2b
  namespace: kube-system
data:
  LOG_LEVEL: info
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
                name: agent-hf678c7m2b
          image: registry.example.com/agent:3.0.2
          name: agent
