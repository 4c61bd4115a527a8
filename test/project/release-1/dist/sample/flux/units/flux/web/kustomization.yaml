---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - "../../../../clusters/flux/web/manifests.yaml"
