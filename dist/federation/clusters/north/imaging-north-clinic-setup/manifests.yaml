---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    fleetc.dev/prune: never
  name: imaging-envoy
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: envoy-python-configs
  namespace: imaging-envoy
data:
  requirements.txt: |
    clinic==1.2.0
  scans.py: |
    from clinic.openfl import ScanDescriptor
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: envoy-cert
  namespace: imaging-envoy
spec:
  commonName: north-clinic
  dnsNames:
    - north-clinic
  duration: 8760h
  issuerRef:
    kind: ClusterIssuer
    name: federation-ca
  privateKey:
    algorithm: RSA
    encoding: PKCS1
    size: 2048
  secretName: envoy-cert
  usages:
    - digital signature
    - key encipherment
    - server auth
    - client auth
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: north-clinic
  namespace: imaging-envoy
spec:
  interval: 1h
  ref:
    tag: v0.3.0
  url: https://github.com/FederatedAI/FedLCM
