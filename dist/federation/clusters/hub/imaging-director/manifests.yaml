---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: director
  namespace: imaging-director
spec:
  chart:
    spec:
      chart: "./helm-charts/charts/openfl-director"
      sourceRef:
        kind: GitRepository
        name: director
  install:
    remediation:
      retries: 5
  interval: 10m
  postRenderers:
    - kustomize:
        patches:
          - patch: |
              {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {
                  "name": "director"
                },
                "spec": {
                  "template": {
                    "spec": {
                      "volumes": [
                        {
                          "name": "director-cert",
                          "secret": {
                            "secretName": "director-cert",
                            "items": [
                              {
                                "key": "tls.crt",
                                "path": "director.crt"
                              },
                              {
                                "key": "tls.key",
                                "path": "priv.key"
                              },
                              {
                                "key": "ca.crt",
                                "path": "root_ca.crt"
                              }
                            ]
                          }
                        }
                      ]
                    }
                  }
                }
              }
            target:
              kind: Deployment
              name: director
          - patch: |
              {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {
                  "name": "notebook"
                },
                "spec": {
                  "template": {
                    "spec": {
                      "volumes": [
                        {
                          "name": "notebook-cert",
                          "secret": {
                            "secretName": "notebook-cert",
                            "items": [
                              {
                                "key": "tls.crt",
                                "path": "notebook.crt"
                              },
                              {
                                "key": "tls.key",
                                "path": "priv.key"
                              },
                              {
                                "key": "ca.crt",
                                "path": "root_ca.crt"
                              }
                            ]
                          }
                        }
                      ]
                    }
                  }
                }
              }
            target:
              kind: Deployment
              name: notebook
  timeout: 15m
  upgrade:
    remediation:
      retries: 5
  values:
    ingress:
      notebook:
        hosts:
          - name: director.notebook.fed.example.com
            path: /
    modules:
      director:
        sampleShape: "['256', '256']"
        targetShape: "['1']"
        type: LoadBalancer
      notebook:
        type: ClusterIP
  valuesFrom:
    - kind: Secret
      name: director-passwords
      targetPath: modules.notebook.password
      valuesKey: notebook
