import { groupBy } from '../model/collections.js';
import type { Tree } from '../store/tree.js';
import type { Pair } from './changed-files.js';
import type { Edit } from './edit.js';
import { FleetPair } from './fleet-pair.js';
import type { Action, FleetDiff, Summary, Wave } from './format.js';
import { groupEdits } from './group.js';
import { findDangers } from './guard.js';
import { clusterEdits, unitEdits } from './index-edits.js';
import { objectEdits } from './object-edits.js';
import { locator, type Locate } from './where.js';
import { wiringEdits } from './wiring-edits.js';

/** The passes in order: find what differs on each cluster, judge it, and group it. */
export function compareFleet(name: string, trees: Pair<Tree | undefined>, maxDeletions: number): FleetDiff {
  const fleet = new FleetPair(trees);
  const names = [...fleet.clusters.keys()].sort();
  const labels = new Map(names.map((cluster) => [cluster, labelsOf(fleet, cluster)]));
  const locate = locator(labels);
  const [wiring, objects] = [wiringEdits(fleet), objectEdits(fleet)];
  const edits = [...clusterEdits(fleet), ...wiring, ...unitEdits(fleet, objects), ...objects];
  return {
    name,
    summary: summarise(edits, locate),
    dangers: findDangers(edits, fleet, { name, maxDeletions, locate }),
    changes: groupEdits(edits, locate, (cluster, unit) => wavesOf(fleet, cluster, unit)),
    clusters: Object.fromEntries(labels),
  };
}

function labelsOf(fleet: FleetPair, cluster: string): Record<string, string> {
  const { base, head } = fleet.cluster(cluster);
  return (head ?? base)?.labels ?? {};
}

/** A cluster that is taken back out of a rollout has its wave only in the base. */
function wavesOf(fleet: FleetPair, cluster: string, unit: string): Wave[] {
  const { base, head } = fleet.unit({ cluster, unit });
  const waves = new Map([base, head].flatMap((entry) => entry?.rollouts ?? []).map(({ name, wave }) => [name, wave]));
  return [...waves].map(([rollout, wave]) => ({ rollout, wave, clusters: [cluster] }));
}

function summarise(edits: readonly Edit[], locate: Locate): Summary {
  const objects = edits.filter(({ subject }) => subject.type === 'object');
  const byAction = groupBy(objects, ({ action }) => action);
  const total = (action: Action): number => byAction.get(action)?.length ?? 0;
  const units = new Set(edits.flatMap(({ unit, from }) => [unit ?? [], from ?? []].flat()));
  return {
    where: locate(edits.map(({ cluster }) => cluster)),
    units: [...units].sort(),
    objects: {
      added: total('added'),
      changed: total('changed'),
      moved: total('moved'),
      orphaned: total('orphaned'),
      deleted: total('deleted'),
    },
  };
}
