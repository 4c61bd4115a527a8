---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: offloading.liqo.io/v1beta1
kind: NamespaceOffloading
metadata:
  name: offloading
  namespace: reports
spec:
  namespaceMappingStrategy: DefaultName
  podOffloadingStrategy: Remote
