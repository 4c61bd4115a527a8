---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
  namespace: shop
spec:
  ports:
    - port: 80
      targetPort: 8080
  selector:
    app: storefront
  trafficDistribution: PreferClose
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: storefront
  template:
    metadata:
      labels:
        app: storefront
    spec:
      containers:
        - env:
            - name: PUBLIC_HOST
              value: lab.shop.example
          envFrom:
            - secretRef:
                name: storefront-session
          image: registry.example.com/storefront:1.30
          name: web
