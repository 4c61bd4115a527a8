namespace: kube-system
resources: [daemonset.yaml]
configMapGenerator:
  - name: agent
    literals: [LOG_LEVEL=info]
