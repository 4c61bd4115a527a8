---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    fleetc.dev/prune: never
  name: credit-exchange
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: traffic-server-cert
  namespace: credit-exchange
spec:
  commonName: proxy.fed.example.com
  dnsNames:
    - proxy.fed.example.com
  duration: 8760h
  issuerRef:
    kind: ClusterIssuer
    name: federation-ca
  privateKey:
    algorithm: RSA
    encoding: PKCS1
    size: 2048
  secretName: traffic-server-cert
  usages:
    - digital signature
    - key encipherment
    - server auth
    - client auth
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: exchange
  namespace: credit-exchange
spec:
  interval: 1h
  url: https://federatedai.github.io/KubeFATE
