---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Service
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "100"
  name: queue
  namespace: orders
spec:
  externalIPs: []
  ports:
    - port: 4222
      targetPort: 4222
  selector:
    cdk8s.io/metadata.addr: queue-c86011d9
  type: ClusterIP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "100"
  name: queue
  namespace: orders
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 3
  selector:
    matchLabels:
      cdk8s.io/metadata.addr: queue-c86011d9
  strategy:
    rollingUpdate:
      maxSurge: "25%"
      maxUnavailable: "25%"
    type: RollingUpdate
  template:
    metadata:
      labels:
        cdk8s.io/metadata.addr: queue-c86011d9
    spec:
      automountServiceAccountToken: false
      containers:
        - image: example.com/orders/queue:2.1.0
          imagePullPolicy: Always
          name: main
          ports:
            - containerPort: 4222
          resources:
            limits:
              cpu: 1500m
              memory: 2048Mi
            requests:
              cpu: 1000m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            privileged: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          startupProbe:
            failureThreshold: 3
            tcpSocket:
              port: 4222
      dnsPolicy: ClusterFirst
      hostNetwork: false
      restartPolicy: Always
      securityContext:
        fsGroupChangePolicy: Always
        runAsNonRoot: true
      setHostnameAsFQDN: false
      terminationGracePeriodSeconds: 30
