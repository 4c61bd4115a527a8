import * as kplus from 'cdk8s-plus-27';
import { Binding, Cluster, Fleet, mark, Override, Unit } from 'fleetc';

const fleet = new Fleet({ name: 'shop', kubernetesVersion: '1.31' });

new Cluster(fleet, 'staging', { labels: { env: 'staging' }, properties: { region: 'eu-west' } });
new Cluster(fleet, 'paris', { labels: { env: 'prod' }, properties: { region: 'eu-west' } });
new Cluster(fleet, 'ohio', { labels: { env: 'prod' }, properties: { region: 'us-east' } });

const namespace = new Unit(fleet, 'namespace', {
  build: (chart) => new kplus.Namespace(chart, 'shop', { metadata: { name: 'shop' } }),
});

const web = new Unit(fleet, 'web', {
  namespace: 'shop',
  build: (chart, { cluster }) => {
    const site = new kplus.ConfigMap(chart, 'site', {
      metadata: { name: 'site' },
      data: { REGION: cluster.late('region'), HOST: `${cluster.late('clusterName')}.shop.example.com` },
    });
    const deployment = new kplus.Deployment(chart, 'web', {
      metadata: { name: 'web' },
      replicas: 1,
      containers: [{ image: 'example.com/shop/web:1.4.2', portNumber: 8080, envFrom: [kplus.Env.fromConfigMap(site)] }],
    });
    deployment.exposeViaService({ name: 'web', ports: [{ port: 80, targetPort: 8080 }] });
    mark(deployment, { restartOn: [site.name] });
  },
});

new Binding(fleet, 'everywhere', { clusters: 'all', units: [namespace, web] });
new Override(fleet, 'prod-size', { clusters: { env: 'prod' }, target: { kind: 'Deployment' }, replicas: 4 });

fleet.synth();
