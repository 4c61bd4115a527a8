version: 1
chosenBy:
  - binding/one
facts:
  Service data/db address:
    host: "10.96.0.7"
    port: 5432
    type: ClusterIP
rollouts:
  web:
    has:
      change:
        override:
          image: example.com/web:2
      revision: bf80e45ed5
    layout: "5bf3af8f54"
    wave: canary
