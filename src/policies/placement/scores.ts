import type { Report } from '../../base/diagnostic.js';
import { getAt } from '../../base/json.js';
import type { ClusterModel, Declared } from '../../model/fleet.js';
import { amountOf } from '../../model/quantity.js';
import type { PlacementSpec } from '../../model/specs/placement.js';
import { howToSupply, lacks } from './lacking.js';

type Score = (cluster: ClusterModel) => number;

const RESOURCES = { ResourceAllocatableCPU: 'cpu', ResourceAllocatableMemory: 'memory' } as const;

/**
 * Best first, by the scores of OCM's prioritizers. `load` is how many other Placements have chosen each cluster. Steady
 * is left out, since earlier choices are kept whatever their score. A score that only a hub has is an error if `decides`.
 */
export function ranked(
  clusters: readonly ClusterModel[],
  { what, origin, spec }: Declared<PlacementSpec>,
  { load, decides }: { readonly load: ReadonlyMap<string, number>; readonly decides: boolean },
  report: Report,
): ClusterModel[] {
  const { mode, configurations } = spec.prioritizerPolicy ?? {};
  const scorers = new Map<string, { weight: number; score: Score }>();
  if (mode !== 'Exact') scorers.set('Balance', { weight: 1, score: balance(load) });
  configurations?.forEach(({ scoreCoordinate: { builtIn, addOn }, weight = 1 }, i) => {
    const name = addOn ? `AddOn ${addOn.resourceName}/${addOn.scoreName}` : (builtIn ?? 'AddOn');
    const refuse = (problem: string, fix: string, cluster?: string): void => {
      const at = origin(['prioritizerPolicy', 'configurations', i]);
      report.error('placement/live-input', at, `${what}: the prioritizer ${name} ${problem}`, fix, cluster);
    };
    if (weight === 0 || (builtIn === 'Steady' && weight > 0)) scorers.delete(name);
    else if (builtIn === 'Balance') scorers.set(name, { weight, score: balance(load) });
    else if (builtIn === 'Steady') refuse('with a negative weight would never settle', 'remove it');
    else if (!decides) return;
    else if (builtIn === undefined) {
      const fix =
        "label the clusters that you want and select just those; a first synth can also follow an export of the hub's PlacementDecisions";
      refuse('needs live scores', fix);
    } else {
      const isUnknown = (cluster: ClusterModel): boolean =>
        ['allocatable', 'capacity'].some((field) => lacks(cluster, ['status', field]));
      const fields = 'status.allocatable and status.capacity';
      for (const cluster of clusters.filter(isUnknown))
        refuse(`needs live scores, or ${fields} in the inventory`, howToSupply(fields), cluster.name);
      scorers.set(name, { weight, score: allocatable(clusters, RESOURCES[builtIn]) });
    }
  });
  const total: Score = (cluster) =>
    [...scorers.values()].reduce((sum, { weight, score }) => sum + weight * score(cluster), 0);
  const scored = clusters.map((cluster) => ({ cluster, score: total(cluster) }));
  return scored.sort((a, b) => b.score - a.score).map(({ cluster }) => cluster);
}

function balance(load: ReadonlyMap<string, number>): Score {
  const most = Math.max(1, ...new Set(load.values()));
  return ({ name }) => 2 * Math.trunc(100 * (0.5 - (load.get(name) ?? 0) / most));
}

/** From -100 for the cluster with least to 100 for that with most, and 0 for one that does not report. */
function allocatable(clusters: readonly ClusterModel[], resource: string): Score {
  const freeOn = ({ managedCluster }: ClusterModel): number | undefined => {
    const [free, all] = ['allocatable', 'capacity'].map((field) => getAt(managedCluster, ['status', field, resource]));
    return all === undefined ? undefined : amountOf(free);
  };
  const amounts = clusters.flatMap((cluster) => freeOn(cluster) ?? []);
  const [least, most] = [Math.min(...amounts), Math.max(...amounts)];
  return (cluster) => {
    const amount = freeOn(cluster);
    if (amount === undefined) return 0;
    return most === least ? 100 : Math.trunc(((amount - least) / (most - least) - 0.5) * 2 * 100);
  };
}
