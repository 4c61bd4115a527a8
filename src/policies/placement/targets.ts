import { failedField, objectRemedy } from '../../model/choose.js';
import type { ClusterModel } from '../../model/fleet.js';
import type { Manifest } from '../../model/manifest.js';
import type { Plan, PlannedUnit } from '../../model/plan.js';
import type { ObjectSelector } from '../../model/specs/selection.js';

export interface Target {
  readonly target?: ObjectSelector;
  /** A further test that an object must pass. */
  readonly test?: (manifest: Manifest) => boolean;
}

/**
 * For each cluster that has a target, the units that hold one. Failing those, a held unit may turn out to: one that has
 * it on another cluster, or any while no cluster has it.
 */
export function unitsWithTarget({ clusters }: Plan, targets: readonly Target[]): Map<ClusterModel, PlannedUnit[]> {
  const found = new Map<ClusterModel, PlannedUnit[]>();
  const mayHold = ({ name }: PlannedUnit, { target }: Target): boolean => (target?.unit ?? name) === name;
  const holds = (unit: PlannedUnit, { target, test }: Target): boolean =>
    unit.objects.some(
      ({ manifest }) => !(target && failedField(target, manifest, unit.name)) && (!test || test(manifest)),
    );
  const sure = clusters.map(({ units }) =>
    units.filter((unit) => targets.some((each) => mayHold(unit, each) && holds(unit, each))),
  );
  const known = new Set(sure.flat().map(({ name }) => name));
  const isLikely = (unit: PlannedUnit): boolean =>
    known.has(unit.name) ||
    targets.some((each) => each.target?.unit === unit.name || (known.size === 0 && mayHold(unit, each)));
  clusters.forEach(({ cluster, units }, i) => {
    const holding = sure[i]?.length ? sure[i] : units.filter((unit) => unit.entry.held && isLikely(unit));
    if (holding.length > 0) found.set(cluster, holding);
  });
  return found;
}

/** The fix for a target that no cluster has. */
export function targetRemedy({ clusters }: Plan, target: ObjectSelector): string {
  const objects = clusters.flatMap(({ units }) =>
    units.flatMap(({ name, objects: own }) => own.map(({ manifest }) => ({ manifest, unit: name }))),
  );
  const exists = objects.some(({ manifest, unit }) => !failedField(target, manifest, unit));
  return exists ? 'choose a workload, and clusters that have it' : objectRemedy(target, objects);
}
