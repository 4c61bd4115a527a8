import { Cluster, Fleet, type ClusterProps, type LiqoClusterSettings } from '../../src/index.js';

export const keyOf = (seed: string) => Buffer.alloc(32, seed).toString('base64');

export const DECLARED: Record<string, LiqoClusterSettings> = {
  edge: {
    podCidrs: ['10.1.0.0/16'],
    externalCidr: '10.71.0.0/16',
    publicKey: keyOf('edge'),
    gateway: { address: '192.0.2.1' },
  },
  core: {
    podCidrs: ['10.2.0.0/16'],
    externalCidr: '10.72.0.0/16',
    publicKey: keyOf('core'),
    gateway: { address: '192.0.2.2' },
  },
  lab: {
    podCidrs: ['10.3.0.0/16'],
    externalCidr: '10.73.0.0/16',
    publicKey: keyOf('lab'),
    gateway: { address: '192.0.2.3' },
  },
};

export function fleetOf(clusters: Record<string, ClusterProps> = {}) {
  const fleet = new Fleet({ name: 'demo' });
  for (const [name, props] of Object.entries({ edge: {}, core: {}, lab: {}, ...clusters }))
    new Cluster(fleet, name, props);
  return fleet;
}
