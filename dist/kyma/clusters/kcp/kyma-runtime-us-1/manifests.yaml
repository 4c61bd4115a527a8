---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: operator.kyma-project.io/v1beta2
kind: Kyma
metadata:
  annotations:
    skr-domain: us-1.kyma.example.com
  labels:
    kyma-project.io/runtime-id: us-1
  name: us-1
  namespace: kcp-system
spec:
  channel: regular
  modules:
    - name: istio
