import { groupBy } from '../../base/collections.js';
import { compareText } from '../../base/json.js';
import type { ClusterModel } from '../../model/fleet.js';

export interface PickRules {
  readonly count: number;
  readonly earlier: ReadonlySet<string>;
  /** The region, or other domain, to spread over. */
  readonly domainOf?: (cluster: ClusterModel) => string;
}

/**
 * Keeps earlier choices, then fills the vacancies in the candidates' order, each from a domain that has fewest. A chosen
 * cluster that is retiring stays, so that it can leave in order, and frees its place. The result is sorted by name.
 */
export function pickClusters(candidates: readonly ClusterModel[], rules: PickRules): ClusterModel[] {
  const { count, earlier, domainOf = () => '' } = rules;
  const rank = new Map(candidates.map((cluster, i) => [cluster, i]));
  const taken = new Map<string, number>();
  const chosen: ClusterModel[] = [];
  const fillFrom = (clusters: readonly ClusterModel[]): void => {
    // A cluster's turn is how many of its domain would be chosen before it.
    const turns = [...groupBy(clusters, domainOf)].flatMap(([domain, members]) =>
      members.map((cluster, i) => ({ cluster, domain, turn: (taken.get(domain) ?? 0) + i })),
    );
    turns.sort((a, b) => a.turn - b.turn || (rank.get(a.cluster) ?? 0) - (rank.get(b.cluster) ?? 0));
    for (const { cluster, domain, turn } of turns.slice(0, count - chosen.length)) {
      chosen.push(cluster);
      taken.set(domain, turn + 1);
    }
  };
  const staying = inService(candidates);
  fillFrom(staying.filter(({ name }) => earlier.has(name)));
  fillFrom(staying.filter(({ name }) => !earlier.has(name)));
  const leaving = candidates.filter(({ name, spec }) => spec.retire && earlier.has(name));
  return [...chosen, ...leaving].sort((a, b) => compareText(a.name, b.name));
}

/** Whether another order of the candidates could give another choice, where there are no domains. */
export function orderDecides(candidates: readonly ClusterModel[], { count, earlier }: PickRules): boolean {
  const staying = inService(candidates);
  return count > 0 && staying.length > count && staying.filter(({ name }) => earlier.has(name)).length !== count;
}

export function inService(clusters: readonly ClusterModel[]): ClusterModel[] {
  return clusters.filter(({ spec }) => !spec.retire);
}
