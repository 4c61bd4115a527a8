---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: networking.liqo.io/v1beta1
kind: Configuration
metadata:
  labels:
    liqo.io/remote-cluster-id: lyon
  name: lyon
  namespace: liqo-tenant-lyon
spec:
  remote:
    cidr:
      external:
        - "10.70.0.0/16"
      pod:
        - "10.11.0.0/16"
