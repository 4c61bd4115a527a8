---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: operator.kyma-project.io/v1beta2
kind: ModuleReleaseMeta
metadata:
  name: istio
  namespace: kcp-system
spec:
  channels:
    - channel: regular
      version: "1.0.0"
  moduleName: istio
  ocmComponentName: example.com/module/istio
---
apiVersion: operator.kyma-project.io/v1beta2
kind: ModuleReleaseMeta
metadata:
  name: keda
  namespace: kcp-system
spec:
  channels:
    - channel: regular
      version: "1.2.0"
    - channel: fast
      version: "1.3.0"
  moduleName: keda
  ocmComponentName: example.com/module/keda
---
apiVersion: operator.kyma-project.io/v1beta2
kind: ModuleTemplate
metadata:
  name: istio-1.0.0
  namespace: kcp-system
spec:
  descriptor: {}
  moduleName: istio
  version: "1.0.0"
---
apiVersion: operator.kyma-project.io/v1beta2
kind: ModuleTemplate
metadata:
  name: keda-1.2.0
  namespace: kcp-system
spec:
  descriptor: {}
  moduleName: keda
  version: "1.2.0"
---
apiVersion: operator.kyma-project.io/v1beta2
kind: ModuleTemplate
metadata:
  labels:
    operator.kyma-project.io/beta: "true"
  name: keda-1.3.0
  namespace: kcp-system
spec:
  descriptor: {}
  moduleName: keda
  version: "1.3.0"
