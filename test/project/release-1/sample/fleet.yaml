apiVersion: fleetc.dev/v1
kind: Fleet
metadata: { name: sample }
spec:
  kubernetesVersion: "1.31"
  repository: { url: "https://git.example.com/fleet.git" }
  secretStore: { name: vault }
---
apiVersion: v1
kind: List
items:
  - { apiVersion: fleetc.dev/v1, kind: Cluster, metadata: { name: hub, labels: { env: test } }, spec: { context: main } }
  - { apiVersion: fleetc.dev/v1, kind: Cluster, metadata: { name: argo }, spec: { delivery: argocd } }
  - { apiVersion: fleetc.dev/v1, kind: Cluster, metadata: { name: flux }, spec: { delivery: flux } }
  - { apiVersion: fleetc.dev/v1, kind: Cluster, metadata: { name: spoke }, spec: { delivery: { hub: hub } } }
  - { apiVersion: fleetc.dev/v1, kind: Cluster, metadata: { name: old }, spec: { retire: delete } }
---
apiVersion: fleetc.dev/v1
kind: Binding
metadata: { name: web }
spec: { clusters: all, units: [web] }
---
apiVersion: fleetc.dev/v1
kind: Binding
metadata: { name: one }
spec: { clusters: [hub], pick: { count: 1 }, units: [site, waiting] }
---
apiVersion: fleetc.dev/v1
kind: Unit
metadata: { name: site }
spec:
  after: [web]
  timeout: 2m
  readyWhen: [{ apiVersion: v1, kind: ConfigMap, name: site, expression: has(object.data) }]
  shows:
    host: { apiVersion: v1, kind: ConfigMap, namespace: web, name: site, expression: object.data.host }
  needs:
    db: { serviceAddress: { namespace: data, name: db } }
---
apiVersion: fleetc.dev/v1
kind: Unit
metadata: { name: waiting }
spec:
  after: [site]
  needs:
    hosts: { pinned: true, ingressHosts: { namespace: web, name: web } }
---
apiVersion: fleetc.dev/v1
kind: Override
metadata: { name: test }
spec: { clusters: { env: test }, target: { kind: Deployment }, labels: { tier: test } }
---
apiVersion: fleetc.dev/v1
kind: ReplicaDivision
metadata: { name: web }
spec: { target: { kind: Deployment }, replicas: 8 }
---
apiVersion: fleetc.dev/v1
kind: Rollout
metadata: { name: web }
spec:
  override: { image: "example.com/web:2" }
  waves: [{ name: canary, clusters: { env: test } }]
---
apiVersion: fleetc.dev/v1
kind: Rule
metadata: { name: named }
spec: { expression: object.metadata.name != "" }
---
apiVersion: fleetc.dev/v1
kind: SecretReference
metadata: { name: login, namespace: web }
spec: { data: { password: { key: web-password } } }
---
apiVersion: v1
kind: Namespace
metadata: { name: web }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: site
  namespace: web
  annotations: { fleetc.dev/unit: site, fleetc.dev/expand-templates: "true", fleetc.dev/prune: never }
data: { host: "{{ .facts.db.authority }}", mode: "0755", text: "one\ntwo\n" }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, namespace: web }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: "example.com/web:1" }] }
