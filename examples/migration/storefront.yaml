# What an ApplicationSet with a cluster generator and a Helm source did.
apiVersion: fleetc.dev/v1
kind: Unit
metadata: { name: storefront }
spec:
  clusters: all
  namespace: shop
  helm:
    chart: charts/storefront
    valuesFiles: [values/common.yaml]
    expandTemplates: true
    values:
      host: "{{ .domain }}"
    layers:
      - clusters: { env: prod }
        valuesFiles: [values/prod.yaml]
    # The chart makes up a session key on each render. The cluster gets one from the secret store instead.
    secrets: { storefront-session: reference }
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations: { fleetc.dev/unit: storefront }
