---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: exchange
  namespace: credit-exchange
spec:
  chart:
    spec:
      chart: fate-exchange
      sourceRef:
        kind: HelmRepository
        name: exchange
      version: v1.11.1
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
                  "name": "traffic-server"
                },
                "spec": {
                  "template": {
                    "spec": {
                      "volumes": [
                        {
                          "name": "traffic-server-cert-file",
                          "secret": {
                            "secretName": "traffic-server-cert",
                            "items": [
                              {
                                "key": "tls.crt",
                                "path": "proxy.cert.pem"
                              },
                              {
                                "key": "tls.key",
                                "path": "proxy.key.pem"
                              },
                              {
                                "key": "ca.crt",
                                "path": "ca.cert.pem"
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
              name: traffic-server
          - patch: |
              {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {
                  "name": "traffic-server"
                },
                "spec": {
                  "template": {
                    "metadata": {
                      "annotations": {
                        "fleetc.dev/config-checksum": "9cd9c7654e74f27c855516b9d7e13c79"
                      }
                    }
                  }
                }
              }
            target:
              kind: Deployment
              name: traffic-server
  timeout: 15m
  upgrade:
    remediation:
      retries: 5
  values:
    modules:
      nginx:
        grpcNodePort: ""
        httpNodePort: ""
        include: true
        route_table:
          "10001":
            fateflow:
              - host: "198.51.100.20"
                http_port: 9300
        type: LoadBalancer
      trafficServer:
        include: true
        nodePort: ""
        route_table:
          sni:
            - fqdn: "10001.fed.example.com"
              tunnelRoute: "198.51.100.21:6651"
        type: LoadBalancer
    partyId: "0"
    partyName: exchange
