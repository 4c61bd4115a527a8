apiVersion: fleetc.dev/v1
kind: Fleet
metadata: { name: migration }
spec:
  kubernetesVersion: "1.32"
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: paris
  labels: { env: prod }
spec:
  properties: { domain: fr.shop.example }
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: ohio
  labels: { env: prod }
spec:
  kubernetesVersion: "1.29"
  properties: { domain: us.shop.example }
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: staging
  labels: { env: staging }
spec:
  properties: { domain: staging.shop.example }
---
apiVersion: fleetc.dev/v1
kind: Cluster
metadata:
  name: lab
  labels: { env: lab }
spec:
  properties: { domain: lab.shop.example }
