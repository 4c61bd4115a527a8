import { Cluster, FateFederation, Fleet, OpenFlFederation } from '../../src/index.js';
import type { FateFederationProps, FatePartyProps, OpenFlDirectorProps, OpenFlEnvoyProps } from '../../src/index.js';
import { slotOf, type ClusterLock } from '../../src/model/lock.js';
import { tryCompile } from '../support/fleet.js';
import { tempFolder } from '../support/project.js';

export const SHARED = { domain: 'fed.example.com', issuer: { name: 'ca' } };
const passwords = { mysql: { key: 'mysql' }, fateboard: { key: 'board' }, notebook: { key: 'notebook' } };
export const ALICE: FatePartyProps = { id: 9999, cluster: 'a', passwords };
export const BOB: FatePartyProps = { id: 10000, cluster: 'b', passwords };

export function emptyFleet(directory = tempFolder()) {
  const fleet = new Fleet({ name: 'demo', directory });
  for (const name of ['hub', 'a', 'b']) new Cluster(fleet, name);
  return fleet;
}

export function fate(
  parties: Record<string, FatePartyProps>,
  props: Partial<FateFederationProps> = {},
  fleet = emptyFleet(),
) {
  const federation = new FateFederation(fleet, 'fate', { ...SHARED, exchange: { cluster: 'hub' }, ...props });
  for (const [name, party] of Object.entries(parties)) federation.addParty(name, party);
  return fleet;
}

export function openFl(envoy: Partial<OpenFlEnvoyProps> = {}, director: OpenFlDirectorProps = {}, name = 'Envoy A') {
  const fleet = emptyFleet();
  const shardDescriptor = { template: 'data.Shard', files: { 'data.py': 'class Shard: pass\n' } };
  new OpenFlFederation(fleet, 'fl', {
    ...SHARED,
    director: { cluster: 'hub', passwords: { notebook: passwords.notebook }, ...director },
  }).addEnvoy(name, { cluster: 'a', shardDescriptor, ...envoy });
  return fleet;
}

/** By `cluster service port`. */
export const ADDRESSES: Record<string, readonly [string, number]> = {
  'hub nginx http': ['203.0.113.1', 9300],
  'hub traffic-server 443': ['203.0.113.2', 443],
  'hub director director': ['203.0.113.5', 50051],
  'hub director agg': ['203.0.113.5', 50052],
  'a nginx http': ['198.51.100.9', 9300],
  'a pulsar-public-tls tls-port': ['198.51.100.10', 6651],
  'b nginx http': ['198.51.100.11', 9300],
  'b pulsar-public-tls tls-port': ['198.51.100.12', 6651],
};

/** Every address that the fleet asks for, by `cluster service port`. */
export function demandsOf(fleet: Fleet) {
  const demands = tryCompile(fleet).plan.clusters.flatMap(({ units }) => units.flatMap(({ entry }) => entry.facts));
  const keyOf = ({ query }: any) => `${query.cluster} ${query.object.name} ${query.options.port}`;
  return new Map(demands.map((demand) => [keyOf(demand), demand]));
}

/** Compiles with a lock that has these addresses. */
export function observed(fleet: Fleet, addresses = ADDRESSES) {
  const lock: Record<string, ClusterLock> = {};
  for (const [name, demand] of demandsOf(fleet)) {
    const [[host, port] = [], { cluster, key }] = [addresses[name], slotOf(demand, '')];
    if (host) lock[cluster] = { facts: { ...lock[cluster]?.facts, [key]: { type: 'LoadBalancer', host, port } } };
  }
  const result = tryCompile(fleet, { lock });
  const release = (cluster: string) => result.objects(cluster).find(({ kind }) => kind === 'HelmRelease');
  const templates = (cluster: string): any[] =>
    release(cluster).spec.postRenderers[0].kustomize.patches.map(({ patch }: any) => JSON.parse(patch).spec.template);
  return { ...result, release, templates, modules: (cluster: string) => release(cluster).spec.values.modules };
}
