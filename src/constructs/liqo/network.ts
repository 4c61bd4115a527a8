// The objects of the tunnel between two clusters, each about the peer at the other end.
import { z } from 'zod';
import { Fact, marks, SecretReference, type Gate, type KubernetesObject, type SecretSource } from '../core.js';
import { objectAbout, refAbout, REMOTE_ID, tenantNamespace, type Peer } from './api.js';
import { peeringState } from './offloading.js';
import { madeFrom, oncePer, type Given, type Placement } from './placements.js';
import type { GatewaySettings, LiqoClusterSettings } from './settings.js';
import type { Member } from './topology.js';
import { cidr, port, wireGuardKey } from './values.js';

export type LiqoMember = Member<LiqoClusterSettings>;

export interface Tunnel {
  readonly server: LiqoMember;
  readonly client: LiqoMember;
  readonly gateway: GatewaySettings;
  readonly mtu: number;
}

const GATEWAY_PORT = 51840;
const GATEWAY_RESOURCE = { 'networking.liqo.io/gateway-resource': 'true' };
const KEY_SECRET = 'gw-keys';
const HAS_ENDPOINT = 'size(object.status.endpoint.addresses) > 0 && object.status.endpoint.addresses[0] != ""';
const endpoint = z.strictObject({ address: z.string().min(1), port });

const POD_CIDRS = {
  name: '*',
  labels: { 'ipam.liqo.io/network-type': 'pod-cidr' },
  expression: 'size(object.items) > 0 ? dyn(object.items.map(n, n.spec.cidr)) : null',
  type: z.array(cidr).min(1),
};
// Liqo may have been given another network than it asked for.
const EXTERNAL_CIDR = { name: 'external-cidr', expression: 'object.status.cidr', type: cidr };

export const namespaceFor = oncePer((peer: Peer): Placement => {
  // Gateway pods are privileged.
  const security = ['enforce', 'audit', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, 'privileged']);
  const labels = { 'liqo.io/tenant-namespace': 'true', ...Object.fromEntries(security) };
  const ref = { apiVersion: 'v1', kind: 'Namespace', name: tenantNamespace(peer) };
  // It holds the peering and nothing else, so it goes with it.
  const namespace = objectAbout(peer, ref, { labels, annotations: marks({ prune: 'allow' }) });
  return { objects: [namespace], shows: peeringState(peer) };
});

/** The peer's networks. Overlaps are Liqo's to remap. */
const networksOf = oncePer((peer: LiqoMember) => {
  const network = { apiVersion: 'ipam.liqo.io/v1alpha1', kind: 'Network', namespace: peer.namespace };
  const pods = peer.podCidrs ?? Fact.field(peer.cluster, { ...network, ...POD_CIDRS });
  const external = peer.externalCidr ?? Fact.field(peer.cluster, { ...network, ...EXTERNAL_CIDR });
  const ref = refAbout(peer, 'Configuration');
  const expression = 'size(object.status.remote.cidr.pod) > 0 && size(object.status.remote.cidr.external) > 0';
  return {
    readyWhen: [{ ...ref, expression }],
    object: madeFrom([pods, external], (pod, outer) =>
      objectAbout(peer, ref, { spec: { remote: { cidr: { pod, external: [outer] } } } }),
    ),
  };
});

/** The peer's networks, and this side's keys. */
export function configuration(local: LiqoMember, peer: LiqoMember): Placement {
  const { readyWhen, object } = networksOf(peer);
  const keys = local.publicKey ? [keySecret(local, peer)] : [];
  return { readyWhen, objects: madeFrom([object], (networks) => [networks, ...keys]) };
}

const isListeningFor = oncePer((client: Peer): Gate[] => [
  { ...refAbout(client, 'GatewayServer'), expression: `${HAS_ENDPOINT} && object.status.endpoint.port > 0` },
]);

export function gatewayServer({ server, client, gateway, mtu }: Tunnel): Placement {
  const { serviceType = 'LoadBalancer', port = GATEWAY_PORT, nodePort, loadBalancerIP, serviceAnnotations } = gateway;
  const spec = {
    endpoint: { port, serviceType, nodePort, loadBalancerIP },
    mtu,
    serviceAnnotations,
    secretRef: server.publicKey && { name: KEY_SECRET },
    serverTemplateRef: templateRef('WgGatewayServerTemplate', 'wireguard-server', server.namespace),
  };
  return {
    readyWhen: isListeningFor(client),
    objects: [objectAbout(client, refAbout(client, 'GatewayServer'), { spec })],
  };
}

export function gatewayClient(tunnel: Tunnel): Placement {
  const { server, client, mtu } = tunnel;
  const objects = madeFrom([endpointOf(tunnel), publicKeyOf(server, client)], ({ address, port }, key) => {
    const spec = {
      endpoint: { addresses: [address], port, protocol: 'UDP' },
      mtu,
      secretRef: client.publicKey && { name: KEY_SECRET },
      clientTemplateRef: templateRef('WgGatewayClientTemplate', 'wireguard-client', client.namespace),
    };
    return [objectAbout(server, refAbout(server, 'GatewayClient'), { spec }), ...key];
  });
  return { objects };
}

const isConnectedTo = oncePer((client: Peer): Gate[] => [
  // Liqo writes Error whenever a ping goes unanswered, as it does while the other gateway starts.
  { ...refAbout(client, 'Connection', `gw-${client.id}`), expression: 'object.status.value == "Connected"' },
]);

/** The server learns the client's key last, since Liqo makes that key with the client. Then the tunnel comes up. */
export function handshake({ server, client }: Tunnel): Placement {
  return { readyWhen: isConnectedTo(client), objects: publicKeyOf(client, server) };
}

/** What the client dials, as far as it is declared. */
export function declaredEndpoint(gateway: GatewaySettings): { readonly address?: string; readonly port?: number } {
  const servicePort = gateway.serviceType === 'NodePort' ? gateway.nodePort : (gateway.port ?? GATEWAY_PORT);
  return { address: gateway.address ?? gateway.loadBalancerIP, port: gateway.addressPort ?? servicePort };
}

function endpointOf({ server, client, gateway }: Tunnel): Given<z.infer<typeof endpoint>> {
  const { address, port } = declaredEndpoint(gateway);
  if (address && port) return { address, port };
  const value = '{"address": object.status.endpoint.addresses[0], "port": object.status.endpoint.port}';
  const query = {
    ...refAbout(client, 'GatewayServer'),
    expression: `${HAS_ENDPOINT} ? dyn(${value}) : null`,
    type: endpoint,
  };
  return Fact.field(server.cluster, query).map((seen) => ({
    address: address ?? seen.address,
    port: gateway.addressPort ?? seen.port,
  }));
}

/** The PublicKey that tells `peer` the key of `owner`. */
function publicKeyOf(owner: LiqoMember, peer: Peer): Given<KubernetesObject[]> {
  const generated = { apiVersion: 'v1', kind: 'Secret', namespace: tenantNamespace(peer), name: `gw-${peer.id}` };
  return (
    declaredKeyOf(owner) ??
    Fact.field(owner.cluster, { ...generated, expression: 'object.data.publicKey', type: wireGuardKey }).map((key) => [
      keyObject(owner, key),
    ])
  );
}

const declaredKeyOf = oncePer((owner: LiqoMember) =>
  owner.publicKey ? [keyObject(owner, owner.publicKey)] : undefined,
);

function keyObject(owner: Peer, publicKey: string): KubernetesObject {
  return objectAbout(owner, refAbout(owner, 'PublicKey'), { labels: GATEWAY_RESOURCE, spec: { publicKey } });
}

const keyPairOf = oncePer(({ cluster, keyPair }: LiqoMember) => {
  // `wg` prints base64, and Liqo wants the bytes. A Secret in another cluster has the bytes already.
  const half = (stated: SecretSource | undefined, name: string): SecretSource => {
    const source = stated ?? { key: `liqo-${cluster.firstName}-${name}-key` };
    return 'key' in source ? { base64: 'decode', ...source } : source;
  };
  return { privateKey: half(keyPair?.privateKey, 'private'), publicKey: half(keyPair?.publicKey, 'public') };
});

function keySecret(local: LiqoMember, peer: Peer): KubernetesObject {
  const [namespace, labels] = [tenantNamespace(peer), { [REMOTE_ID]: peer.id, ...GATEWAY_RESOURCE }];
  return SecretReference.manifest({ name: KEY_SECRET, namespace, labels, data: keyPairOf(local) });
}

function templateRef(kind: string, name: string, namespace: string): object {
  return { apiVersion: 'networking.liqo.io/v1beta1', kind, name, namespace };
}
