# One overlay for each environment, as they were.
apiVersion: fleetc.dev/v1
kind: Unit
metadata: { name: agent }
spec:
  clusters: all
  kustomize: "agent/overlays/{{ .env }}"
---
# This used to need an overlay of its own.
apiVersion: fleetc.dev/v1
kind: Override
metadata: { name: agent-canary }
spec:
  clusters: [ohio]
  image: registry.example.com/agent:3.1.0
