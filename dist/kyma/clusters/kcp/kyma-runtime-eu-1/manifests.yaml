---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: operator.kyma-project.io/v1beta2
kind: Kyma
metadata:
  annotations:
    skr-domain: eu-1.kyma.example.com
  labels:
    kyma-project.io/runtime-id: eu-1
  name: eu-1
  namespace: kcp-system
spec:
  channel: regular
  modules:
    - name: istio
