---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: networking.liqo.io/v1beta1
kind: Configuration
metadata:
  labels:
    liqo.io/remote-cluster-id: core
  name: core
  namespace: liqo-tenant-core
spec:
  remote:
    cidr:
      external:
        - "10.70.0.0/16"
      pod:
        - "10.10.0.0/16"
