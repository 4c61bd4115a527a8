// The names and labels by which Liqo v1 finds a peering's objects.
import type { KubernetesObject } from '../core.js';
import { oncePer } from './placements.js';

/** A cluster, of which only the Liqo ID matters here. */
export interface Peer {
  readonly id: string;
}

export const REMOTE_ID = 'liqo.io/remote-cluster-id';
const LONGEST_NAME = 63;

const KINDS = {
  Configuration: ['networking.liqo.io', 'configurations'],
  PublicKey: ['networking.liqo.io', 'publickeies'],
  GatewayServer: ['networking.liqo.io', 'gatewayservers'],
  GatewayClient: ['networking.liqo.io', 'gatewayclients'],
  Connection: ['networking.liqo.io', 'connections'],
  Tenant: ['authentication.liqo.io', 'tenants'],
  ResourceSlice: ['authentication.liqo.io', 'resourceslices'],
  NamespaceOffloading: ['offloading.liqo.io', 'namespaceoffloadings'],
} as const;
type Kind = keyof typeof KINDS;

export const LIQO_KINDS = [
  ...Object.entries(KINDS).map(([kind, [group, plural]]) => ({ group, kind, plural, scope: 'Namespaced' as const })),
  { group: 'core.liqo.io', kind: 'ForeignCluster', plural: 'foreignclusters', scope: 'Cluster' as const },
];

export interface Ref {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** Liqo finds it by its labels, so the conventional name may lose its middle word when a long ID leaves no room. */
export const tenantNamespace = oncePer(
  ({ id }: Peer) => [`liqo-tenant-${id}`, `liqo-${id}`].find((name) => name.length <= LONGEST_NAME) ?? id,
);

export function refIn(namespace: string, kind: Kind, name: string): Ref {
  return { apiVersion: `${KINDS[kind][0]}/v1beta1`, kind, namespace, name };
}

/** An object that a cluster keeps about its peer. */
export function refAbout(peer: Peer, kind: Kind, name = peer.id): Ref {
  return refIn(tenantNamespace(peer), kind, name);
}

/** Liqo makes it and writes its status. It is never rendered. */
export function foreignCluster({ id }: Peer): Ref {
  return { apiVersion: 'core.liqo.io/v1beta1', kind: 'ForeignCluster', name: id };
}

interface Body {
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly [field: string]: unknown;
}

export function objectAbout(peer: Peer, ref: Ref, { labels, annotations, ...body }: Body): KubernetesObject {
  const { apiVersion, kind, namespace, name } = ref;
  const metadata = { name, namespace, labels: { [REMOTE_ID]: peer.id, ...labels }, annotations };
  return { apiVersion, kind, metadata, ...body };
}

/** CEL: the list at `path` has a condition of this type with one of these statuses. */
export function hasCondition(path: string, type: string, ...statuses: readonly string[]): string {
  return `${path}.exists(c, c.type == "${type}" && c.status in ${JSON.stringify(statuses)})`;
}

/** CEL: the status of the condition of this type, which is `None` while there is no such condition. */
export function conditionStatus(path: string, type: string): string {
  const list = `${path.replaceAll('.', '.?')}.orValue([])`;
  return `(${list}.filter(c, c.type == "${type}").map(c, c.status) + ["None"])[0]`;
}
