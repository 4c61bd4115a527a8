---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    fleetc.dev/prune: never
  name: imaging-director
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: director-cert
  namespace: imaging-director
spec:
  commonName: director.fed.example.com
  dnsNames:
    - director.fed.example.com
    - director
  duration: 8760h
  issuerRef:
    kind: ClusterIssuer
    name: federation-ca
  privateKey:
    algorithm: RSA
    encoding: PKCS1
    size: 2048
  secretName: director-cert
  usages:
    - digital signature
    - key encipherment
    - server auth
    - client auth
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: notebook-cert
  namespace: imaging-director
spec:
  commonName: jupyter.fed.example.com
  dnsNames:
    - jupyter.fed.example.com
  duration: 8760h
  issuerRef:
    kind: ClusterIssuer
    name: federation-ca
  privateKey:
    algorithm: RSA
    encoding: PKCS1
    size: 2048
  secretName: notebook-cert
  usages:
    - digital signature
    - key encipherment
    - server auth
    - client auth
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: director
  namespace: imaging-director
spec:
  interval: 1h
  ref:
    tag: v0.3.0
  url: https://github.com/FederatedAI/FedLCM
