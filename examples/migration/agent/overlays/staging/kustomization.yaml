resources: [../../base]
configMapGenerator:
  - name: agent
    behavior: merge
    literals: [LOG_LEVEL=debug]
