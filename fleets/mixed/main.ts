import * as kplus from 'cdk8s-plus-27';
import { Cluster, Fleet, mark, Unit } from 'fleetc';

const fleet = new Fleet({ name: 'mixed', repository: { url: 'https://git.example.com/platform/fleet.git' } });

// The same three units reach four clusters in four ways. `delivery` is all that differs.
const berlin = new Cluster(fleet, 'berlin', { delivery: 'direct' });
new Cluster(fleet, 'lisbon', { delivery: 'argocd' });
new Cluster(fleet, 'oslo', { delivery: 'flux' });
new Cluster(fleet, 'vienna', { delivery: { hub: berlin } });

new Unit(fleet, 'namespace', {
  clusters: 'all',
  build: (chart) => new kplus.Namespace(chart, 'orders', { metadata: { name: 'orders' } }),
});

// Flux checks this gate itself. Argo CD cannot, so on lisbon `api` is held until the lock says that it was met.
const queue = new Unit(fleet, 'queue', {
  clusters: 'all',
  namespace: 'orders',
  readyWhen: [
    { apiVersion: 'apps/v1', kind: 'Deployment', name: 'queue', expression: 'object.status.readyReplicas >= 2' },
  ],
  build: (chart) =>
    new kplus.Deployment(chart, 'queue', {
      metadata: { name: 'queue' },
      replicas: 3,
      containers: [{ image: 'example.com/orders/queue:2.1.0', portNumber: 4222 }],
    }).exposeViaService({ name: 'queue' }),
});

new Unit(fleet, 'api', {
  clusters: 'all',
  namespace: 'orders',
  after: [queue],
  build: (chart) => {
    const api = new kplus.Deployment(chart, 'api', {
      metadata: { name: 'api' },
      replicas: 2,
      containers: [{ image: 'example.com/orders/api:5.0.3', portNumber: 8080 }],
    });
    // An autoscaler has the last word on this field.
    mark(api, { ignoreFields: ['/spec/replicas'] });
  },
});

fleet.synth();
