---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
metadata:
  name: sample.web
  namespace: spoke
spec:
  deleteOption:
    propagationPolicy: SelectivelyOrphan
    selectivelyOrphans:
      orphaningRules:
        - group: rbac.authorization.k8s.io
          name: fleetc:work-agent:write:externalsecrets.external-secrets.io
          resource: clusterroles
        - group: ""
          name: web
          resource: namespaces
  manifestConfigs:
    - resourceIdentifier:
        group: ""
        name: web
        resource: namespaces
      updateStrategy:
        serverSideApply:
          force: true
        type: ServerSideApply
    - feedbackRules:
        - jsonPaths:
            - name: revision
              path: ".metadata.annotations.fleetc\\.dev/revision"
            - name: metadata.generation
              path: ".metadata.generation"
            - name: status.conditions.Ready.observedGeneration
              path: ".status.conditions[?(@.type==\"Ready\")].observedGeneration"
            - name: status.conditions.Ready.status
              path: ".status.conditions[?(@.type==\"Ready\")].status"
            - name: status.conditions.Reconciling.status
              path: ".status.conditions[?(@.type==\"Reconciling\")].status"
            - name: status.conditions.Stalled.status
              path: ".status.conditions[?(@.type==\"Stalled\")].status"
            - name: status.observedGeneration
              path: ".status.observedGeneration"
          type: JSONPaths
      resourceIdentifier:
        group: external-secrets.io
        name: login
        namespace: web
        resource: externalsecrets
      updateStrategy:
        serverSideApply:
          force: true
        type: ServerSideApply
    - feedbackRules:
        - jsonPaths:
            - name: revision
              path: ".metadata.annotations.fleetc\\.dev/revision"
            - name: metadata.generation
              path: ".metadata.generation"
            - name: spec.paused
              path: ".spec.paused"
            - name: spec.replicas
              path: ".spec.replicas"
            - name: status.availableReplicas
              path: ".status.availableReplicas"
            - name: status.conditions.Available.status
              path: ".status.conditions[?(@.type==\"Available\")].status"
            - name: status.conditions.Progressing.reason
              path: ".status.conditions[?(@.type==\"Progressing\")].reason"
            - name: status.conditions.Progressing.status
              path: ".status.conditions[?(@.type==\"Progressing\")].status"
            - name: status.observedGeneration
              path: ".status.observedGeneration"
            - name: status.readyReplicas
              path: ".status.readyReplicas"
            - name: status.replicas
              path: ".status.replicas"
            - name: status.updatedReplicas
              path: ".status.updatedReplicas"
          type: JSONPaths
      resourceIdentifier:
        group: apps
        name: web
        namespace: web
        resource: deployments
      updateStrategy:
        serverSideApply:
          force: true
        type: ServerSideApply
  workload:
    manifests:
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          annotations:
            fleetc.dev/purpose: agent-access
          labels:
            open-cluster-management.io/aggregate-to-work: "true"
          name: fleetc:work-agent:write:externalsecrets.external-secrets.io
        rules:
          - apiGroups:
              - external-secrets.io
            resources:
              - externalsecrets
            verbs:
              - get
              - list
              - watch
              - create
              - update
              - patch
              - delete
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: web
      - apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata:
          annotations:
            fleetc.dev/revision: "61c8b877c8ae30bd"
          name: login
          namespace: web
        spec:
          data:
            - remoteRef:
                key: web-password
              secretKey: password
          secretStoreRef:
            kind: ClusterSecretStore
            name: vault
          target:
            name: login
            template:
              type: Opaque
      - apiVersion: apps/v1
        kind: Deployment
        metadata:
          annotations:
            fleetc.dev/revision: fb945398f1783929
          name: web
          namespace: web
        spec:
          replicas: 2
          selector:
            matchLabels:
              app: web
          template:
            metadata:
              labels:
                app: web
            spec:
              containers:
                - image: example.com/web:1
                  name: web
