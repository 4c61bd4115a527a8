---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ordered-settings-c8c358b6
  namespace: default
data:
  broker: none
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ordered-account-c88c1711
  namespace: default
