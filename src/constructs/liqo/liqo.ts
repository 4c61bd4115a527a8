import type { Construct } from 'constructs';
import type { UnitRef } from '../core.js';
import { LIQO_KINDS } from './api.js';
import { configuration, gatewayClient, gatewayServer, handshake, namespaceFor, type LiqoMember } from './network.js';
import { identity, namespaceOffloading, slice, sliceName, tenant, userOf, type LiqoLink } from './offloading.js';
import { pairsOf, type Pair } from './pairs.js';
import type { Placement } from './placements.js';
import { clusterSettings, offloadingProps, peeringOptions } from './settings.js';
import type { LiqoClusterSettings, LiqoOffloadingProps, LiqoPeeringOptions } from './settings.js';
import { leaving, Peering, Topology, topologyProps, type TopologyProps } from './topology.js';

/** Its messages name the namespace. */
class Offloading extends Peering {}

export type LiqoProps = TopologyProps<LiqoClusterSettings>;

interface Offloaded {
  readonly namespace: string;
  readonly props: LiqoOffloadingProps;
  readonly line: Peering;
}

/** Declarative peering between clusters that run Liqo v1.1 or later. The id starts the names of its units. */
export class Liqo extends Topology<LiqoClusterSettings, LiqoPeeringOptions> {
  private readonly offloadings: Offloaded[] = [];

  constructor(scope: Construct, id: string, props: LiqoProps = {}) {
    super(scope, id, props, { settings: clusterSettings, options: peeringOptions });
    this.check(topologyProps, props, { hideValues: true });
    this.expects({ kinds: LIQO_KINDS });
  }

  /**
   * Extends a namespace to providers. Units with objects in it come after the unit that this returns, since a pod
   * that is created earlier never reaches a virtual node.
   */
  offload(namespace: string, props: LiqoOffloadingProps): { readonly name: string } {
    const line = new Offloading(this, namespace);
    if (line.check(offloadingProps, { ...props, namespace })) this.offloadings.push({ namespace, props, line });
    return { name: this.unitName('offload', namespace) };
  }

  /** @internal */
  protected identity(): { name: string; key: string } {
    return { name: 'liqo-clusterid-configmap', key: 'CLUSTER_ID' };
  }

  /** @internal */
  protected connect(links: readonly LiqoLink[]): void {
    checkSliceNames(links);
    checkKubeconfigs(links);
    const served = (server: LiqoMember, client: LiqoMember): boolean =>
      this.lastState({ cluster: server.cluster.name, unit: this.unitName('server', client.id) }) !== undefined;
    for (const pair of pairsOf(links, served)) {
      const shared = this.placeShared(pair);
      for (const link of pair.links) this.placeDirection(link, shared);
    }
    for (const offloading of this.offloadings) this.placeOffloading(offloading, links);
  }

  /** The order is one chain, since Liqo must be unpeered in exactly its reverse. Returns the end of it. */
  private placeShared({ links: [{ consumer, provider }], tunnel, retire }: Pair): UnitRef[] {
    const [first, second] = tunnel ? [tunnel.client, tunnel.server] : [consumer, provider];
    const put = (
      local: LiqoMember,
      role: string,
      peer: LiqoMember,
      placement: Placement,
      after: Placement['after'],
    ): UnitRef => this.placements.add(local.cluster, this.unitName(role, peer.id), { after, retire, ...placement });
    const sides = [
      [first, second],
      [second, first],
    ] as const;
    const namespaces = sides.map(([local, peer]) =>
      put(local, 'peer', peer, namespaceFor(peer), [this.installed(local).unit]),
    );
    if (!tunnel) return namespaces;
    const { server, client } = tunnel;
    const configurations = sides.map(([local, peer]) =>
      put(local, 'network', peer, configuration(local, peer), namespaces),
    );
    const listening = put(server, 'server', client, gatewayServer(tunnel), configurations);
    const dialling = put(client, 'client', server, gatewayClient(tunnel), [listening]);
    return [put(server, 'tunnel', client, handshake(tunnel), [dialling])];
  }

  private placeDirection(link: LiqoLink, shared: UnitRef[]): void {
    const { consumer, provider, retire } = link;
    const admitted = this.placements.add(provider.cluster, this.unitName('tenant', consumer.id), {
      after: shared,
      retire,
      ...tenant(link),
    });
    const known = this.placements.add(consumer.cluster, this.unitName('identity', provider.id), {
      after: [admitted],
      retire,
      ...identity(link),
    });
    this.placements.add(consumer.cluster, this.unitName('slice', provider.id), {
      after: [known.unit],
      retire,
      ...slice(link),
    });
  }

  private placeOffloading({ namespace, props, line }: Offloaded, links: readonly LiqoLink[]): void {
    const unit = this.unitName('offload', namespace);
    const chosen = props.to && new Set(line.clusters(props.to).map(({ name }) => name));
    // A selection that finds nobody has its own error.
    if (chosen?.size === 0) return;
    for (const cluster of line.clusters(props.from)) {
      const retire = leaving(props.retire, cluster.retire);
      // An orphaned peering still runs, and Liqo deletes the namespace on a provider that leaves the selector.
      const used = links
        .filter((link) => link.consumer.cluster.name === cluster.name && (retire || link.retire !== 'delete'))
        .filter(({ provider }) => chosen?.has(provider.cluster.name) ?? true);
      const providers = used.map(({ provider }) => provider);
      if (providers.length === 0 && !retire && this.hasEveryLink) {
        const message = `the cluster "${cluster.name}" has no provider for the namespace "${namespace}"`;
        line.error(
          'liqo/no-provider',
          message,
          'peer it with one, or narrow `from`; if it is unpeering, retire this too',
        );
      } else if (this.placements.has(cluster, unit)) {
        const message = `the cluster "${cluster.name}" already offloads the namespace "${namespace}"`;
        line.error('liqo/duplicate-offloading', message, 'offload it once, and name all its providers in `to`');
      }
      const after = used
        .filter((link) => retire || !link.retire)
        .map(({ provider }) => ({ cluster: cluster.name, unit: this.unitName('slice', provider.id) }));
      this.placements.add(cluster, unit, {
        ...namespaceOffloading(namespace, props, chosen && providers),
        after,
        retire,
      });
    }
  }
}

/** A slice names a Node, so its name is unique over all of a consumer's namespaces. */
function checkSliceNames(links: readonly LiqoLink[]): void {
  const first = new Map<string, LiqoLink>();
  for (const link of links) {
    const { consumer, provider, line } = link;
    const key = `${consumer.id} ${sliceName(link)}`;
    const other = first.get(key)?.provider.cluster.name;
    if (other === undefined) first.set(key, link);
    else {
      const message = `the cluster "${consumer.cluster.name}" has two slices named "${sliceName(link)}", for "${other}" and "${provider.cluster.name}"`;
      line.error('liqo/duplicate-slice', message, 'give each its own sliceName, or leave it out');
    }
  }
}

/** A kubeconfig leads to one provider. Stated for several, it would also be handed to clusters that must not have it. */
function checkKubeconfigs(links: readonly LiqoLink[]): void {
  const first = new Map<string, LiqoLink>();
  for (const link of links.filter(({ options, retire }) => options.kubeconfig && !retire)) {
    const key = JSON.stringify(link.options.kubeconfig);
    const other = first.get(key) ?? link;
    first.set(key, other);
    const both = (side: 'consumer' | 'provider'): string =>
      `one kubeconfig is given for the ${side}s "${other[side].cluster.name}" and "${link[side].cluster.name}"`;
    const fix = 'leave kubeconfig out, or call `peer` for each direction with its own';
    if (other.provider !== link.provider) link.line.error('liqo/shared-kubeconfig', both('provider'), fix);
    else if (userOf(other) !== userOf(link))
      link.line.warning('liqo/shared-kubeconfig', `${both('consumer')}, who log in as different users`, fix);
  }
}
