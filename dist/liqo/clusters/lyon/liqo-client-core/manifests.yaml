---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: networking.liqo.io/v1beta1
kind: GatewayClient
metadata:
  labels:
    liqo.io/remote-cluster-id: core
  name: core
  namespace: liqo-tenant-core
spec:
  clientTemplateRef:
    apiVersion: networking.liqo.io/v1beta1
    kind: WgGatewayClientTemplate
    name: wireguard-client
    namespace: liqo
  endpoint:
    addresses:
      - lyon.gateways.example.com
    port: 51840
    protocol: UDP
  mtu: 1340
  secretRef:
    name: gw-keys
---
apiVersion: networking.liqo.io/v1beta1
kind: PublicKey
metadata:
  labels:
    liqo.io/remote-cluster-id: core
    networking.liqo.io/gateway-resource: "true"
  name: core
  namespace: liqo-tenant-core
spec:
  publicKey: Gvq2fb3oNhqOByfbVz788hT01WmP0wR5cW2cuImsOFY=
