import { groupBy } from '../../model/collections.js';
import type { Report } from '../../model/diagnostic.js';
import type { Declared } from '../../model/fleet.js';
import { CHANGE_KINDS, type Change, type Received, type RolloutSpec } from '../../model/specs/rollout.js';
import { receive, type Standing } from '../../model/standing.js';
import { show } from '../../model/text.js';
import type { Choosing } from '../placement/bindings.js';
import { asReceived, changeOf, digest, unitOf } from './change.js';
import { assignWaves, groupWaves, statedWaves, type RecordOf, type Wave } from './waves.js';

/** The clusters that have one revision of a rollout's change. */
export interface Cohort {
  readonly revision: string;
  readonly change: Change;
  readonly isCurrent: boolean;
  /** The wave of each, by cluster. */
  readonly waves: ReadonlyMap<string, string>;
}

export interface Progress {
  readonly rollout: Declared<RolloutSpec>;
  readonly standing: Standing;
  readonly cohorts: readonly Cohort[];
}

/** Whether a cluster has what the change is for, and whether that is on its way out. */
export type Reach = (cluster: string) => 'yes' | 'leaving' | 'no';

/**
 * Decides the waves and what each cluster has, and records both. An edit reaches the first wave alone: every other
 * cluster keeps what the lock says, and only one that joins a wave takes on what that wave has.
 */
export function decideProgress(
  rollout: Declared<RolloutSpec>,
  reach: Reach,
  choosing: Choosing,
  report: Report,
): Progress {
  const { name, what, origin, spec } = rollout;
  const { chooser, placements, choices } = choosing;
  const current = asReceived(changeOf(spec));
  const recordOf: RecordOf = (cluster) => choices.recordedEarlier(name, cluster);
  const decision = spec.placement ? placements.find(spec.placement, what, () => origin(['placement'])) : undefined;
  const scope = spec.placement ? (decision?.clusters ?? []) : chooser.require(spec.clusters ?? 'all', rollout, report);
  const names = scope.map((cluster) => cluster.name);
  const [reached, leaving] = [names.filter((c) => reach(c) === 'yes'), names.filter((c) => reach(c) === 'leaving')];
  // A cluster that only an earlier revision is for must keep that until its wave comes.
  const keepsEarlier = (cluster: string): boolean =>
    !chooser.byName.get(cluster)?.spec.retire && (recordOf(cluster)?.has ?? current).revision !== current.revision;
  const members = names.filter((c) => reach(c) === 'yes' || (reach(c) === 'no' && keepsEarlier(c)));
  if (reached.length + leaving.length === 0 && (scope.length > 0 || decision)) {
    const fix = decision?.emptyBecause ?? 'correct the target, image or unit, or choose clusters that have it';
    const kind = CHANGE_KINDS.filter((each) => spec[each]);
    report.error('rollout/no-match', origin(kind), `${what} changes nothing on any of its clusters`, fix);
  }

  const layout = digest(spec.waves ?? decision?.placement.spec.decisionStrategy ?? {});
  const inUse = new Set(members.flatMap((c) => (recordOf(c)?.layout === layout ? (recordOf(c)?.wave ?? []) : [])));
  const rulesOf = (): ReturnType<typeof statedWaves> =>
    decision && !spec.waves
      ? groupWaves(decision, members, inUse, report)
      : statedWaves(rollout, members, chooser, report);
  const waves = reached.length > 0 ? assignWaves(rulesOf(), members, layout, recordOf) : [];

  for (const [i, wave] of waves.entries()) {
    const shared = i === 0 ? current : sharedRevision(wave, recordOf);
    for (const cluster of wave.clusters) {
      const earlier = recordOf(cluster);
      const record = { ...earlier, wave: wave.name, layout };
      const follows =
        shared && (i === 0 || !earlier || (earlier.wave !== wave.name && shared.revision === current.revision));
      choices.record(name, cluster, follows ? receive(record, { ...shared, rendered: undefined }) : record);
    }
  }
  // What is left running on a retired cluster must stay as it is.
  for (const cluster of leaving) {
    const record = recordOf(cluster);
    if (record) choices.record(name, cluster, record);
  }

  const isUpdated = (cluster: string): boolean => choices.recorded(name, cluster)?.has?.revision === current.revision;
  const standing = {
    ...{ name, current, soak: spec.soak, maxFailures: spec.maxFailures },
    waves: waves.map((wave) => ({ ...wave, updated: wave.clusters.filter(isUpdated) })),
  };
  return { rollout, standing, cohorts: cohortsOf(rollout, current, names, choosing, report) };
}

/** The revision that all of a wave's earlier members have, if they agree. */
function sharedRevision({ name, clusters }: Wave, recordOf: RecordOf): Received | undefined {
  const [first, ...others] = clusters.map(recordOf).filter((record) => record?.wave === name);
  return others.every((record) => record?.has?.revision === first?.has?.revision) ? first?.has : undefined;
}

function cohortsOf(
  { name, what, origin, spec }: Declared<RolloutSpec>,
  current: Received,
  clusters: readonly string[],
  { choices }: Choosing,
  report: Report,
): Cohort[] {
  const stated = changeOf(spec);
  const holders = clusters.flatMap((cluster) => {
    const { has, wave = '' } = choices.recorded(name, cluster) ?? {};
    return has ? [{ cluster, wave, has }] : [];
  });
  return [...groupBy(holders, ({ has }) => has.revision)].flatMap(([revision, same]) => {
    const isCurrent = revision === current.revision;
    const change = isCurrent ? stated : same[0]?.has.change;
    if (change && unitOf(change) === unitOf(stated))
      return [{ revision, change, isCurrent, waves: new Map(same.map(({ cluster, wave }) => [cluster, wave])) }];
    const why = change ? 'the edit is for something else' : 'it may hold a secret, so the lock has no copy';
    const message = `${what} was edited, and later waves cannot keep the revision ${show(revision)}: ${why}`;
    const fix = `undo the edit, and state the new change in another Rollout; or run \`fleetc promote ${name} --restart\` to take the old one away`;
    for (const { cluster } of same) report.error('rollout/edited', origin(), message, fix, cluster);
    return [];
  });
}
