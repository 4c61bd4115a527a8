import { once } from '../../base/collections.js';
import { Report, type Location } from '../../base/diagnostic.js';
import { count, listSome, show, suggest } from '../../base/text.js';
import type { ClusterModel, Declared } from '../../model/fleet.js';
import { matches } from '../../model/selector.js';
import type { ClusterSetSpec, PlacementSpec, SchedulingSpec } from '../../model/specs/placement.js';
import { uniqueByName } from '../inventory.js';
import type { Choices } from './choices.js';
import { candidateOf, meetingPredicates, meetsSelector, SET_LABEL, tolerated, type Candidate } from './filter.js';
import { warnMisconfigured } from './misconfigured.js';
import { inService, orderDecides, pickClusters } from './pick.js';
import { ranked } from './scores.js';

export interface Decision {
  readonly placement: Declared<PlacementSpec>;
  /** Sorted by name. */
  readonly clusters: readonly ClusterModel[];
  /** The stated decision groups, then the rest without a name. They are not yet cut to size. */
  readonly groups: readonly { readonly name?: string; readonly clusters: readonly string[] }[];
  /** What to mend, if nothing is chosen though something was asked for. */
  readonly emptyBecause?: string;
}

/** The sets that every hub has. */
const HUB_SETS: [string, ClusterSetSpec][] = [
  ['default', {}],
  ['global', { clusterSelector: { selectorType: 'LabelSelector', labelSelector: {} } }],
];

/** OCM's scheduler as a function of the files and the lock. */
export class Placements {
  private readonly placements = new Map<string, Declared<PlacementSpec>>();
  private readonly sets = new Map(HUB_SETS);
  private readonly setBindings = new Set<string>();
  private readonly imported: Extract<SchedulingSpec, { kind: 'PlacementDecision' }>[] = [];
  private readonly used = new Set<string>();
  private readonly decisions = once(() => this.decideAll());
  private readonly candidates = once(() =>
    this.clusters
      .filter(({ managedCluster }) => !managedCluster?.metadata.deletionTimestamp)
      .map((cluster) => candidateOf(cluster, this.report)),
  );

  constructor(
    declared: readonly Declared<SchedulingSpec>[],
    private readonly clusters: readonly ClusterModel[],
    private readonly choices: Choices,
    private readonly report: Report,
  ) {
    const byKindAndName = declared.map((object) => ({ ...object, name: object.what, object }));
    for (const { object, spec } of uniqueByName(byKindAndName, report)) {
      if (spec.kind === 'Placement') this.placements.set(object.name, { ...object, spec: spec.placement });
      else if (spec.kind === 'ManagedClusterSet') this.sets.set(object.name, spec.set);
      else if (spec.kind === 'PlacementDecision') this.imported.push(spec);
      else this.setBindings.add(object.name);
    }
  }

  /** The decision of the Placement that `what` names at `at`. */
  find(reference: string, what: string, at: () => Location): Decision | undefined {
    const keys = [...this.placements.keys()];
    const found = keys.filter((key) => key === reference || key.endsWith(`/${reference}`));
    const isNew = !this.used.has(found[0] ?? '');
    found.forEach((key) => this.used.add(key));
    const placement = this.placements.get(found[0] ?? '');
    const decided = placement && found.length === 1 && this.decisions().get(placement.name);
    if (decided) {
      if (isNew) this.choices.choose(`placement/${placement.name}`, decided.decision.clusters);
      if (isNew) decided.report.diagnostics.forEach((diagnostic) => this.report.add(diagnostic));
      return decided.decision;
    }
    const known = reference.includes('/') ? keys : keys.map((key) => key.slice(key.indexOf('/') + 1));
    const [problem, fix] = placement
      ? ['is in several namespaces', `write one of: ${found.join(', ')}`]
      : ['does not exist', suggest(reference, known)];
    this.report.error(
      'placement/unknown',
      at(),
      `${what} names the Placement ${show(reference)}, which ${problem}`,
      fix,
    );
    return undefined;
  }

  warnUnused(): void {
    for (const [key, { what, origin }] of this.placements) {
      if (this.used.has(key)) continue;
      const fix = `name it in a Binding, as placement: ${key}, or remove it; it is not delivered to a hub`;
      this.report.warning('placement/unused', origin(), `nothing uses ${what}`, fix);
    }
  }

  /**
   * One after another, as on a hub, where Balance sees the decisions made so far, also those that no Binding uses,
   * and exported ones whose Placement is not in the fleet.
   * Those that take every cluster go first, then the others by name. Each has a report, which counts once it is used.
   */
  private decideAll(): Map<string, { readonly decision: Decision; readonly report: Report }> {
    const load = new Map<string, number>();
    const weigh = (clusters: Iterable<string>, change: number): void => {
      for (const cluster of clusters) load.set(cluster, (load.get(cluster) ?? 0) + change);
    };
    const picks = ({ spec }: Declared<PlacementSpec>): number => Number(typeof spec.numberOfClusters === 'number');
    const inTurn = [...this.placements.values()].sort((a, b) => picks(a) - picks(b));
    for (const { placement, clusters } of this.imported) if (!this.placements.has(placement)) weigh(clusters, 1);
    for (const { name } of inTurn) weigh(this.earlier(name), 1);
    return new Map(
      inTurn.map((placement) => {
        const report = new Report();
        weigh(this.earlier(placement.name), -1);
        const decision = this.decide(placement, load, report);
        // Where there was nothing to choose, an export knows best what the hub has decided.
        const exported = picks(placement) ? [] : this.exported(placement.name);
        weigh(exported.length > 0 ? exported : inService(decision.clusters).map(({ name }) => name), 1);
        return [placement.name, { decision, report }];
      }),
    );
  }

  private decide(placement: Declared<PlacementSpec>, load: ReadonlyMap<string, number>, report: Report): Decision {
    const { name, what, origin, spec } = placement;
    const earlier = this.earlier(name);
    const sets = this.boundSets(placement, report);
    const members = this.candidates().filter((candidate) => sets.some((set) => this.isMember(candidate, set)));
    const matching = meetingPredicates(members, placement, earlier, report);
    const feasible = tolerated(matching, placement, earlier, report);
    const wanted = spec.numberOfClusters ?? undefined;
    let clusters = feasible.map(({ cluster }) => cluster);
    if (spec.frozen) clusters = this.clusters.filter((cluster) => earlier.has(cluster.name));
    else if (wanted !== undefined) {
      const rules = { count: wanted, earlier };
      clusters = pickClusters(
        ranked(clusters, placement, { load, decides: orderDecides(clusters, rules) }, report),
        rules,
      );
    }

    const found = inService(clusters).length;
    if (wanted !== undefined && found > 0 && found < wanted) {
      const message = `${what} asks for ${count(wanted, 'cluster')} and finds ${found}`;
      report.warning('placement/shortfall', origin(['numberOfClusters']), message, 'add clusters, or ask for fewer');
    }
    if (spec.spreadPolicy?.spreadConstraints?.length) {
      const message = `${what}: spreadPolicy has no effect, here as in OCM`;
      report.warning('placement/ignored', origin(['spreadPolicy']), message, "use a Binding's pick.spreadBy");
    }
    warnMisconfigured(placement, report);
    const reasons = [
      spec.frozen && 'its annotation turns scheduling off, and it has no earlier decision',
      sets.length === 0 &&
        `bind a set that exists with a ManagedClusterSetBinding in the namespace ${namespaceOf(name)}`,
      members.length === 0 && `no cluster is in the set ${listSome(sets)}`,
      matching.length === 0 && `none of the ${count(members.length, 'cluster')} in its sets meets a predicate`,
      'each cluster that meets a predicate is retiring, or has a taint that is not tolerated',
    ];
    // After an error, choosing none is only what follows from it.
    const isEmpty = clusters.length === 0 && wanted !== 0 && !report.failed;
    const emptyBecause = isEmpty ? reasons.find((reason) => reason !== false) : undefined;
    return { placement, clusters, groups: this.groups(clusters, spec), emptyBecause };
  }

  /** From the lock, else from PlacementDecisions that were exported with the Placement. */
  private earlier(name: string): ReadonlySet<string> {
    const locked = this.choices.chosenEarlier(`placement/${name}`);
    return locked.size > 0 ? locked : new Set(this.exported(name));
  }

  private exported(name: string): string[] {
    return this.imported.flatMap(({ placement, clusters }) => (placement === name ? clusters : []));
  }

  private boundSets({ name, what, origin, spec }: Declared<PlacementSpec>, report: Report): string[] {
    const namespace = namespaceOf(name);
    const bound = [...this.sets.keys()].filter((set) => this.setBindings.has(`${namespace}/${set}`));
    spec.clusterSets?.forEach((set, i) => {
      if (bound.includes(set)) return;
      const [problem, fix] = this.sets.has(set)
        ? [`is not bound to the namespace ${namespace}`, 'add a ManagedClusterSetBinding there']
        : ['does not exist', suggest(set, this.sets.keys())];
      const message = `${what} names the set ${show(set)}, which ${problem}`;
      report.warning('placement/unbound-set', origin(['clusterSets', i]), message, fix);
    });
    return spec.clusterSets?.length ? bound.filter((set) => spec.clusterSets?.includes(set)) : bound;
  }

  private isMember({ labels }: Candidate, set: string): boolean {
    const { selectorType, labelSelector } = this.sets.get(set)?.clusterSelector ?? {};
    if (selectorType !== 'LabelSelector') return labels[SET_LABEL] === set;
    return labelSelector ? matches(labelSelector, labels) : false;
  }

  private groups(clusters: readonly ClusterModel[], spec: PlacementSpec): Decision['groups'] {
    const chosen = new Set(clusters);
    const left = new Set(this.candidates().filter(({ cluster }) => chosen.has(cluster)));
    const take = (test: (candidate: Candidate) => boolean): string[] =>
      [...left].filter((candidate) => test(candidate) && left.delete(candidate)).map(({ cluster }) => cluster.name);
    const stated = (spec.decisionStrategy?.groupStrategy?.decisionGroups ?? []).map((group) => ({
      name: group.groupName,
      clusters: take((candidate) => meetsSelector(group.groupClusterSelector, candidate)),
    }));
    return [...stated, { clusters: take(() => true) }];
  }
}

function namespaceOf(key: string): string {
  return key.slice(0, key.indexOf('/'));
}
