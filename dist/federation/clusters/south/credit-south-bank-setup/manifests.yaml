---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    fleetc.dev/prune: never
  name: credit-south-bank
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: pulsar-cert
  namespace: credit-south-bank
spec:
  commonName: "10000.fed.example.com"
  dnsNames:
    - "10000.fed.example.com"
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
  name: south-bank
  namespace: credit-south-bank
spec:
  interval: 1h
  url: https://federatedai.github.io/KubeFATE
