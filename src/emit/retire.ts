import { mapUnits, type Plan } from '../model/plan.js';

/** A leaving unit keeps its edges as a tombstone and nothing else. The applier's inventory knows what it had. */
export function withoutRetired(plan: Plan): Plan {
  return mapUnits(plan, (unit, cluster) => {
    const { retire } = unit.entry;
    // Other deliveries need the objects for one more round, to carry the marks that spare them.
    if (!retire || (retire === 'orphan' && cluster.delivery !== 'direct')) return unit;
    return { ...unit, objects: [], entry: { ...unit.entry, readyWhen: [], secrets: [] } };
  });
}
