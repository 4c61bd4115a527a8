---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    fleetc.dev/prune: never
  name: credit-north-bank
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: pulsar-cert
  namespace: credit-north-bank
spec:
  commonName: "9999.fed.example.com"
  dnsNames:
    - "9999.fed.example.com"
  duration: 8760h
  issuerRef:
    kind: ClusterIssuer
    name: federation-ca
  privateKey:
    algorithm: RSA
    encoding: PKCS8
    size: 2048
  secretName: pulsar-cert
  usages:
    - digital signature
    - key encipherment
    - server auth
    - client auth
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: north-bank
  namespace: credit-north-bank
spec:
  interval: 1h
  url: https://federatedai.github.io/KubeFATE
