import { Cluster, Fleet, LeafHubs } from 'fleetc';
import { hostedHubSet } from './hosted-hub-set.js';

const fleet = new Fleet({ delivery: { hub: 'global' }, secretStore: { name: 'vault' } });
const hub = new Cluster(fleet, 'global');
fleet.load('clusters.yaml');

// Declared, so that the first works render without a cluster. Leave acm, mce and hostingNamespace out to observe them.
new LeafHubs(fleet, 'hoh', {
  hub,
  kafka: { bootstrapServer: 'kafka.example.com:443', ca: { key: 'kafka-ca' } },
  pullSecret: { key: 'pull-secret' },
  acm: {
    channel: 'release-2.5',
    csv: 'advanced-cluster-management.v2.5.1',
    images: ['registry.example.com/rhacm2/multicluster-operators-channel-rhel8:v2.5.1'],
  },
  mce: {
    channel: 'stable-2.0',
    csv: 'multicluster-engine.v2.0.1',
    images: ['registry.example.com/multicluster-engine/registration-rhel8:v2.0.1'],
  },
  hostingNamespace: 'clusters',
  hostedHubSet,
});

fleet.synth();
