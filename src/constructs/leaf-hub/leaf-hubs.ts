import type { Construct } from 'constructs';
import { Component, type ClusterView, type PerCluster, type UnitRef } from '../core.js';
import { DEPLOY_MODE, HOSTING_CLUSTER, hostingOf, isEligible, isHosted, type HostedCluster } from './eligibility.js';
import { declareHosted, declareMark, expectedNamespace, MANAGED_CLUSTER } from './hosted.js';
import { MARKETPLACE } from './names.js';
import { leafHubsProps, leafSettings, type LeafHubsProps, type LeafSettings } from './props.js';
import { retirementOf, type Setup } from './stage.js';
import { declareStandalone, STANDALONE_KINDS } from './standalone.js';

function hubOf({ delivery }: ClusterView): string | undefined {
  return typeof delivery === 'object' ? delivery.hub : undefined;
}

/** A leaf hub that has any work of a mode has this one. */
function firstUnit(id: string, { name }: ClusterView, hosted: boolean): UnitRef {
  return { cluster: name, unit: `${id}-hub-${hosted ? 'hosted' : 'subscription'}` };
}

/** Turns the eligible managed clusters of a global hub into ACM hubs that report to it. Its units' names begin with `id`. */
export class LeafHubs extends Component {
  private readonly setup?: Setup;
  private readonly settings = new Map<string, LeafSettings>();
  private readonly eligible = new Set<string>();

  constructor(scope: Construct, id: string, props: LeafHubsProps) {
    super(scope, id);
    if (!this.check(leafHubsProps, props, { hideValues: true })) return;
    this.setup = {
      ...{ scope: this, id, props, hub: typeof props.hub === 'string' ? props.hub : props.hub.name },
      settingsOf: (leaf) => this.settingsOf(leaf, props),
      gets: (leaf, unit) => this.gets(leaf, unit),
    };
  }

  protected override expand(): void {
    const { setup } = this;
    const [hub] = setup ? this.clusters([setup.hub]) : [];
    if (!setup || !hub) return;
    const managed = this.clusters('all').filter((cluster) => hubOf(cluster) === setup.hub);
    for (const cluster of managed) this.checkMode(cluster, setup);
    const leaves = this.leaves(setup, managed);

    const standalone = leaves.filter((leaf) => !isHosted(leaf));
    if (standalone.length > 0) {
      this.expects({ kinds: STANDALONE_KINDS, namespaces: [MARKETPLACE] });
      declareStandalone(setup, standalone);
    }

    const hosts = new Set(managed.map(({ name }) => name));
    const hosted = leaves.filter(isHosted).flatMap((leaf) => this.hosting(leaf, hosts) ?? []);
    const [first, set] = [hosted[0], setup.props.hostedHubSet];
    if (first && set) {
      this.expects({ namespaces: hosted.map((leaf) => expectedNamespace(leaf, setup)) });
      declareHosted(setup, hosted, set);
      if (setup.props.markHosted ?? hub.delivery === 'direct') this.mark(setup, hosted);
    } else if (first) {
      const message = `the cluster ${first.cluster.name} is hosted, and there is no hostedHubSet to run for it`;
      this.error('leaf-hub/no-hosted-set', message, 'give hostedHubSet, or label the hosted clusters hoh=disabled');
    }
  }

  private mark(setup: Setup, hosted: readonly HostedCluster[]): void {
    this.expects({ kinds: [MANAGED_CLUSTER] });
    for (const { cluster } of hosted)
      if (this.eligible.has(cluster.name) && !retirementOf(cluster, setup)) declareMark(setup, cluster);
  }

  /** The two modes share no work, so an annotation that comes or goes would delete them all. */
  private checkMode(cluster: ClusterView, setup: Setup): void {
    const hosted = isHosted(cluster);
    if (this.lastState(firstUnit(setup.id, cluster, !hosted)) !== 'released') return;
    if (retirementOf(cluster, setup) === 'delete') return;
    const [was, now] = hosted ? ['standalone', 'hosted'] : ['hosted', 'standalone'];
    this.error(
      'leaf-hub/mode-changed',
      `the cluster ${cluster.name} was ${was} and is now ${now}, which would delete its works`,
      `put its annotation ${DEPLOY_MODE} back as it was; or to take the works off it, first have retire give 'delete' for it`,
    );
  }

  /** The eligible clusters, and those that were and still have works. */
  private leaves(setup: Setup, managed: readonly ClusterView[]): ClusterView[] {
    const { id, hub, props } = setup;
    const { clusters, optional } = props;
    const candidates = this.clusters(clusters ?? 'all', { optional })
      .filter((cluster) => cluster.name !== hub && isEligible(cluster))
      .filter((cluster) => clusters !== undefined || (hubOf(cluster) ?? hub) === hub);
    for (const { name } of candidates) this.eligible.add(name);
    const former = managed.filter(
      (cluster) => !this.eligible.has(cluster.name) && this.gets(cluster, firstUnit(id, cluster, isHosted(cluster))),
    );
    for (const { name } of former.filter((cluster) => !retirementOf(cluster, setup))) {
      const fix = "make it eligible again; or to take the works off it, have retire give 'delete' for it";
      this.warning(
        'leaf-hub/no-longer-eligible',
        `the cluster ${name} is no longer eligible, and keeps its works`,
        fix,
      );
    }
    if (candidates.length + former.length === 0 && !optional) {
      const fix = 'label a cluster vendor=OpenShift, and not hoh=disabled (or set optional: true)';
      this.error('leaf-hub/none-eligible', `no cluster of the hub ${hub} is eligible as a leaf hub`, fix);
    }
    for (const { name } of candidates.filter((cluster) => hubOf(cluster) !== hub)) {
      const fix = `give it delivery: { hub: "${hub}" }, label it hoh=disabled, or leave it out with clusters`;
      this.error('leaf-hub/not-managed', `the cluster ${name} is eligible, but ${hub} does not deliver to it`, fix);
    }
    return [...candidates, ...former];
  }

  private gets(leaf: ClusterView, unit: UnitRef): boolean {
    const state = this.lastState(unit);
    if (this.eligible.has(leaf.name) || state === 'released') return true;
    return state === 'retired' && retirementOf(leaf, this.setup as Setup) !== undefined;
  }

  private settingsOf(leaf: ClusterView, { hostingNamespace, retire }: LeafHubsProps): LeafSettings {
    let settings = this.settings.get(leaf.name);
    if (settings) return settings;
    const on = (value: PerCluster<string | undefined>): unknown =>
      (typeof value === 'function' ? value(leaf) : value) || undefined;
    try {
      settings = this.check(leafSettings, { hostingNamespace: on(hostingNamespace), retire: on(retire) });
    } catch (error) {
      const message = `the settings of the cluster "${leaf.name}" cannot be made: ${(error as Error).message}`;
      this.error(
        'leaf-hub/settings-failed',
        message,
        'correct the function or template, or give the cluster what it reads',
      );
    }
    this.settings.set(leaf.name, (settings ??= {}));
    return settings;
  }

  private hosting(leaf: ClusterView, managed: ReadonlySet<string>): HostedCluster | undefined {
    const hosting = hostingOf(leaf);
    const refuse = (problem: string, fix: string): undefined =>
      void this.error('leaf-hub/annotation', `the hosted cluster ${leaf.name} ${problem}`, fix);
    if ('problem' in hosting) return refuse(hosting.problem, hosting.fix);
    if (managed.has(hosting.host) && hosting.host !== leaf.name) return hosting;
    return refuse(
      `has ${JSON.stringify(hosting.host)} as the annotation ${HOSTING_CLUSTER}, which is no other cluster of its hub`,
      'correct the annotation, or declare that cluster with the same hub',
    );
  }
}
