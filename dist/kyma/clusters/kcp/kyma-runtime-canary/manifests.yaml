---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: operator.kyma-project.io/v1beta2
kind: Kyma
metadata:
  annotations:
    skr-domain: canary.kyma.example.com
  labels:
    kyma-project.io/runtime-id: canary
    operator.kyma-project.io/beta: "true"
  name: canary
  namespace: kcp-system
spec:
  channel: regular
