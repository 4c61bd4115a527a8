import { Cluster, Fleet, Kyma } from 'fleetc';

const fleet = new Fleet({ name: 'kyma' });

const controlPlane = new Cluster(fleet, 'kcp');
new Cluster(fleet, 'canary', { labels: { plan: 'internal' } });
new Cluster(fleet, 'eu-1', { labels: { plan: 'standard' } });
new Cluster(fleet, 'us-1', { labels: { plan: 'standard' } });

const kyma = new Kyma(fleet, 'kyma', { controlPlane, catalog: ['catalog.yaml'] });

// Tenants start with Istio, and choose for themselves from then on.
kyma.runtimes({ plan: 'standard' }, ({ name }) => ({
  channel: 'regular',
  modules: ['istio'],
  domain: `${name}.kyma.example.com`,
  labels: { 'kyma-project.io/runtime-id': name },
}));

// Git keeps the beta of KEDA enabled here.
kyma.runtimes(['canary'], {
  channel: 'regular',
  beta: true,
  modules: ['istio', { name: 'keda', channel: 'fast' }],
  enforceModules: true,
  domain: 'canary.kyma.example.com',
  labels: { 'kyma-project.io/runtime-id': 'canary' },
});

fleet.synth();
