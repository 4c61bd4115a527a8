version: 1
facts:
  ConfigMap kube-system/site object.data.zone: eu-1
  Ingress.networking.k8s.io mq/console hosts:
    addresses: []
    hosts:
      - mq.example
    tls: true
  "Network.ipam.liqo.io liqo/* (role=pods,tier=a) object.items.map(n, n.spec.cidr)":
    - "10.1.0.0/16"
  "Service mq/nats address nodeAddressTypes=[ExternalIP,Hostname] port=client":
    host: "2001:db8::1"
    port: 4222
    type: LoadBalancer
  unit broker is ready: true
