import { Cluster, FateFederation, Fleet, OpenFlFederation } from 'fleetc';

const fleet = new Fleet({ name: 'federation' });

const hub = new Cluster(fleet, 'hub');
const north = new Cluster(fleet, 'north');
const south = new Cluster(fleet, 'south');

// Every cluster has this ClusterIssuer, and all of them chain to one root.
const shared = { domain: 'fed.example.com', issuer: { name: 'federation-ca' } };

function passwordsOf(party: string) {
  return {
    mysql: { key: `${party}-mysql` },
    fateboard: { key: `${party}-fateboard` },
    notebook: { key: `${party}-notebook` },
  };
}

new FateFederation(fleet, 'credit', { ...shared, exchange: { cluster: hub } })
  .addParty('North Bank', { id: 9999, cluster: north, passwords: passwordsOf('north') })
  .addParty('South Bank', { id: 10000, cluster: south, serviceType: 'NodePort', passwords: passwordsOf('south') })
  // Someone else runs this one. It only gets routes.
  .addParty('Insurer', {
    id: 10001,
    addresses: { nginx: { host: '198.51.100.20', port: 9300 }, pulsar: { host: '198.51.100.21', port: 6651 } },
  });

new OpenFlFederation(fleet, 'imaging', {
  ...shared,
  director: { cluster: hub, sampleShape: [256, 256], passwords: { notebook: { key: 'director-notebook' } } },
}).addEnvoy('North Clinic', {
  cluster: north,
  registry: {
    prefix: 'registry.example.com/clinic',
    credentials: {
      server: 'registry.example.com',
      username: { key: 'registry-user' },
      password: { key: 'registry-password' },
    },
  },
  shardDescriptor: {
    template: 'scans.ScanDescriptor',
    params: { folder: '/data/scans' },
    files: { 'scans.py': 'from clinic.openfl import ScanDescriptor\n', 'requirements.txt': 'clinic==1.2.0\n' },
  },
});

fleet.synth();
