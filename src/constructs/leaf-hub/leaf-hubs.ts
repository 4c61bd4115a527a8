import type { Construct } from 'constructs';
import { Component, type ClusterView } from '../core.js';
import { HOSTING_CLUSTER, hostingOf, isEligible, isHosted, type HostedCluster } from './eligibility.js';
import { declareHosted, expectedNamespace } from './hosted.js';
import { MARKETPLACE } from './names.js';
import { leafHubsProps, type LeafHubsProps } from './props.js';
import type { Setup } from './stage.js';
import { declareStandalone, STANDALONE_KINDS } from './standalone.js';

function hubOf({ delivery }: ClusterView): string | undefined {
  return typeof delivery === 'object' ? delivery.hub : undefined;
}

/** Turns the eligible managed clusters of a global hub into ACM hubs that report to it. Its units' names begin with `id`. */
export class LeafHubs extends Component {
  private readonly setup?: Setup;

  constructor(scope: Construct, id: string, props: LeafHubsProps) {
    super(scope, id);
    if (!this.check(leafHubsProps, props, { hideValues: true })) return;
    this.setup = { scope: this, id, props, hub: typeof props.hub === 'string' ? props.hub : props.hub.name };
  }

  protected override expand(): void {
    const { setup } = this;
    if (!setup || this.clusters([setup.hub]).length === 0) return;
    const leaves = this.eligible(setup);

    const standalone = leaves.filter((leaf) => !isHosted(leaf));
    if (standalone.length > 0) {
      this.expects({ kinds: STANDALONE_KINDS, namespaces: [MARKETPLACE] });
      declareStandalone(setup, standalone);
    }

    const managed = new Set(
      this.clusters('all').flatMap((cluster) => (hubOf(cluster) === setup.hub ? cluster.name : [])),
    );
    const hosted = leaves.filter(isHosted).flatMap((leaf) => this.hosting(leaf, managed) ?? []);
    const [first, set] = [hosted[0], setup.props.hostedHubSet];
    if (first && set) {
      this.expects({ namespaces: hosted.map((leaf) => expectedNamespace(leaf, setup)) });
      declareHosted(setup, hosted, set);
    } else if (first) {
      const message = `the cluster ${first.cluster.name} is hosted, and there is no hostedHubSet to run for it`;
      this.error('leaf-hub/no-hosted-set', message, 'give hostedHubSet, or label the hosted clusters hoh=disabled');
    }
  }

  private eligible({ hub, props: { clusters, optional } }: Setup): ClusterView[] {
    const candidates = this.clusters(clusters ?? 'all', { optional })
      .filter((cluster) => cluster.name !== hub && isEligible(cluster))
      .filter((cluster) => clusters !== undefined || (hubOf(cluster) ?? hub) === hub);
    if (candidates.length === 0 && !optional) {
      const fix = 'label a cluster vendor=OpenShift, and not hoh=disabled (or set optional: true)';
      this.error('leaf-hub/none-eligible', `no cluster of the hub ${hub} is eligible as a leaf hub`, fix);
    }
    for (const { name } of candidates.filter((cluster) => hubOf(cluster) !== hub)) {
      const fix = `give it delivery: { hub: "${hub}" }, label it hoh=disabled, or leave it out with clusters`;
      this.error('leaf-hub/not-managed', `the cluster ${name} is eligible, but ${hub} does not deliver to it`, fix);
    }
    return candidates;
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
