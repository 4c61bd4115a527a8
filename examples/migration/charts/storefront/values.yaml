replicas: 1
host: localhost
image:
  repository: registry.example.com/storefront
  tag: latest
