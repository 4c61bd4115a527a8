---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    liqo.io/remote-cluster-id: turin
  name: liqo-binding-liqo-remote-controlplane
  namespace: liqo-tenant-turin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: liqo-remote-controlplane
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: turin
---
apiVersion: authentication.liqo.io/v1beta1
kind: Tenant
metadata:
  labels:
    liqo.io/remote-cluster-id: turin
  name: turin
  namespace: liqo-tenant-turin
spec:
  authzPolicy: TolerateNoHandshake
  clusterID: turin
  tenantCondition: Active
