---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    fleetc.dev/prune: never
  name: site
  namespace: web
data:
  host: "10.96.0.7:5432"
  mode: "0755"
  text: |
    one
    two
