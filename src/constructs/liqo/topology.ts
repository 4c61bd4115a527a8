import type { Construct } from 'constructs';
import { z } from 'zod';
import { Component, Unit } from '../core.js';
import type { ClusterRef, Clusters, ClusterView, PerCluster, UnitProps, UnitRef } from '../core.js';
import { Placements, type Retirement } from './placements.js';
import { dnsLabel } from './values.js';

export interface TopologyProps<Settings> {
  /**
   * What is declared of each cluster that peers.
   * @default nothing: its ID is its name, and the rest is observed
   */
  readonly cluster?: PerCluster<Settings>;
  /**
   * Where Liqo is installed, on the clusters whose settings do not say.
   * @default "liqo"
   */
  readonly namespace?: string;
  /** The units that install Liqo, if the fleet does. */
  readonly after?: UnitProps['after'];
}

export const topologyProps = z.strictObject({
  cluster: z.unknown().optional(),
  namespace: dnsLabel.optional(),
  after: z.unknown().optional(),
});

/** A cluster that peers, with its checked settings. */
export type Member<Settings> = Settings & {
  readonly id: string;
  /** Where its Liqo is installed. */
  readonly namespace: string;
  readonly cluster: ClusterView;
  readonly line: LiqoCluster;
};

/** One direction of a peering. */
export interface Link<Settings, Options> {
  readonly consumer: Member<Settings>;
  readonly provider: Member<Settings>;
  readonly options: Options;
  /** Stated, or that of either cluster. */
  readonly retire?: Retirement;
  readonly line: Peering;
}

/** One call of the user's, so that what is wrong with it is reported at its line. */
export class Peering extends Component {
  declare public clusters: Component['clusters'];
  declare public check: Component['check'];
  declare public error: Component['error'];
  declare public warning: Component['warning'];
}

/** Its messages name the cluster. */
class LiqoCluster extends Peering {
  constructor(
    scope: Construct,
    private readonly name: string,
  ) {
    super(scope, name);
  }

  /** Like `check`, for what a function of the user's gives. A key may have been pasted in, so no value is shown. */
  checkResult<T>(schema: z.ZodType<T>, make: () => unknown): T | undefined {
    try {
      return this.check(schema, make(), { hideValues: true });
    } catch (error) {
      const message = `the settings of the cluster "${this.name}" cannot be made: ${(error as Error).message}`;
      this.error(
        'liqo/settings-failed',
        message,
        'correct the function or template, or give the cluster what it reads',
      );
      return undefined;
    }
  }
}

/** Where they disagree, the choice that deletes nothing wins. */
export function leaving(...wishes: readonly (Retirement | undefined)[]): Retirement | undefined {
  return wishes.includes('orphan') ? 'orphan' : wishes.find(Boolean);
}

type Direction = readonly [consumer: ClusterView, provider: ClusterView];

/** Who peers with whom, whatever the version of Liqo. */
export abstract class Topology<
  Settings extends { readonly id?: string; readonly namespace?: string },
  Options extends { readonly retire?: Retirement },
> extends Component {
  private readonly stated: { line: Peering; options: unknown; directions: () => Direction[] }[] = [];
  private readonly members = new Map<string, Member<Settings> | undefined>();
  private readonly holders = new Map<string, string>();
  /** @internal */
  protected readonly placements = new Placements();
  /**
   * False once a peering is left out for an error, which has been reported.
   * @internal
   */
  protected hasEveryLink = true;

  protected constructor(
    scope: Construct,
    private readonly prefix: string,
    private readonly common: TopologyProps<Settings>,
    private readonly schemas: { readonly settings: z.ZodType<Settings>; readonly options: z.ZodType<Options> },
  ) {
    super(scope, prefix);
  }

  /** `consumer` may run pods on `provider`. */
  peer(consumer: ClusterRef, provider: ClusterRef, options?: Options): void {
    this.state('peer', options, (line) => product(line.clusters([consumer]), line.clusters([provider])));
  }

  /** Each may run pods on the other. */
  peerBothWays(first: ClusterRef, second: ClusterRef, options?: Options): void {
    this.state('peerBothWays', options, (line) => bothWays(product(line.clusters([first]), line.clusters([second]))));
  }

  /** The spokes consume the hub, unless `consumers` says otherwise. A hub among the spokes is passed over. */
  hubAndSpoke(
    hub: ClusterRef,
    spokes: Clusters,
    { consumers = 'spokes', ...options }: Partial<Options> & { readonly consumers?: 'spokes' | 'hub' | 'both' } = {},
  ): void {
    this.state('hubAndSpoke', options, (line) => {
      if (!line.check(z.object({ consumers: z.enum(['spokes', 'hub', 'both']) }), { consumers })) return [];
      const inward = product(line.clusters(spokes), line.clusters([hub])).filter(([a, b]) => a.name !== b.name);
      return { spokes: inward, hub: inward.map(reversed), both: bothWays(inward) }[consumers];
    });
  }

  /** Each of these clusters may run pods on every other. */
  mesh(clusters: Clusters, options?: Options): void {
    this.state('mesh', options, (line) => {
      const all = line.clusters(clusters);
      return bothWays(all.flatMap((provider, i) => product(all.slice(i + 1), [provider])));
    });
  }

  /**
   * Places the units of these peerings, which come in the order they were declared.
   * @internal
   */
  protected abstract connect(links: readonly Link<Settings, Options>[]): void;

  /**
   * The ConfigMap in which a running Liqo keeps its cluster's ID.
   * @internal
   */
  protected abstract identity(): { readonly name: string; readonly key: string };

  /**
   * Named after the peer alone, so clusters that have the same peer share the unit.
   * @internal
   */
  protected unitName(role: string, subject?: string): string {
    return [this.prefix, role, subject].filter(Boolean).join('-');
  }

  /**
   * A unit without objects that is ready once Liqo runs on the cluster under the declared ID.
   * @internal
   */
  protected installed({ cluster }: Member<Settings>): UnitRef {
    return { cluster: cluster.name, unit: this.unitName('installed') };
  }

  protected override expand(): void {
    const links = this.links();
    this.connect(links);
    const peering = new Set(links.flatMap(({ consumer, provider }) => [consumer.cluster.name, provider.cluster.name]));
    if (peering.size === 0) return;
    const { key, ...configMap } = this.identity();
    new Unit(this, this.unitName('installed'), {
      clusters: [...peering],
      after: this.common.after,
      readyWhen: ({ name }) => {
        const member = this.members.get(name);
        const [found, id] = [`object.data["${key}"]`, JSON.stringify(member?.id)];
        const verdicts = { expression: `${found} == ${id}`, failure: `${found} != ${id}` };
        return [{ apiVersion: 'v1', kind: 'ConfigMap', namespace: member?.namespace, ...configMap, ...verdicts }];
      },
    });
    this.placements.declareUnits(this);
  }

  private state(call: string, options: unknown, directions: (line: Peering) => Direction[]): void {
    const line = new Peering(this, `${this.prefix}.${call}`);
    this.stated.push({ line, options: options ?? {}, directions: () => directions(line) });
  }

  private links(): Link<Settings, Options>[] {
    const links = new Map<string, Link<Settings, Options>>();
    for (const { line, options: stated, directions } of this.stated) {
      const options = line.check(this.schemas.options, stated, { hideValues: true });
      for (const [from, to] of directions()) {
        const [consumer, provider] = [this.member(from), this.member(to)];
        const key = `${from.name} ${to.name}`;
        if (from.name === to.name) {
          line.error(
            'liqo/self-peering',
            `the cluster "${from.name}" peers with itself`,
            'name two different clusters',
          );
        } else if (links.has(key)) {
          const message = `the cluster "${from.name}" already peers with "${to.name}"`;
          line.error(
            'liqo/duplicate-peering',
            message,
            'declare each direction once: narrow a selector, or remove a line',
          );
        } else if (options && consumer && provider) {
          links.set(key, {
            consumer,
            provider,
            options,
            line,
            retire: leaving(options.retire, from.retire, to.retire),
          });
        } else this.hasEveryLink = false;
      }
    }
    return [...links.values()];
  }

  private member(cluster: ClusterView): Member<Settings> | undefined {
    if (!this.members.has(cluster.name)) this.members.set(cluster.name, this.admit(cluster));
    return this.members.get(cluster.name);
  }

  private admit(cluster: ClusterView): Member<Settings> | undefined {
    const [line, stated = {}] = [new LiqoCluster(this, cluster.name), this.common.cluster];
    const settings = line.checkResult(
      this.schemas.settings,
      () => (typeof stated === 'function' ? stated(cluster) : stated) ?? {},
    );
    if (!settings) return undefined;
    const id = settings.id ?? cluster.firstName;
    // A faulty namespace in the props has been reported.
    const namespace = settings.namespace ?? dnsLabel.safeParse(this.common.namespace).data ?? 'liqo';
    const problem = dnsLabel.safeParse(id).error?.issues[0]?.message;
    const holder = this.holders.get(id);
    const subject = `the cluster "${cluster.name}" has the Liqo ID ${JSON.stringify(id)}`;
    if (problem) this.error('liqo/invalid-id', `${subject}, which is not valid`, problem);
    else if (holder)
      this.error('liqo/duplicate-id', `${subject}, and so has "${holder}"`, 'give each cluster its own ID');
    else this.holders.set(id, cluster.name);
    return problem || holder ? undefined : { ...settings, id, namespace, cluster, line };
  }
}

function product(consumers: readonly ClusterView[], providers: readonly ClusterView[]): Direction[] {
  return consumers.flatMap((consumer) => providers.map((provider): Direction => [consumer, provider]));
}

function reversed([consumer, provider]: Direction): Direction {
  return [provider, consumer];
}

function bothWays(directions: readonly Direction[]): Direction[] {
  return directions.flatMap((direction) => [direction, reversed(direction)]);
}
