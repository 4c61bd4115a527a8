import { listSome } from '../../base/text.js';
import { waitsOf } from '../../model/holds.js';
import type { Finding, Rule } from '../rule.js';

/** Consumers prune what is missing, so a unit that was released must never be held again. */
export const unitHeld: Rule<Finding & { readonly unit: string; readonly waits: readonly string[] }> = {
  code: 'guard/unit-held',
  find({ cluster, before, after, changedEntries, editedUnits }) {
    if (!before || !after) return [];
    return changedEntries.flatMap((unit) => {
      const now = after.unit(unit);
      if (!now.held) return [];
      const was = before.unit(unit);
      const wasReleased = !was.held && (editedUnits.has(unit) || (before.hasUnit(unit) && !was.retire));
      return wasReleased ? [{ unit, waits: waitsOf(now, cluster) }] : [];
    });
  },
  review: () => ({
    message: 'was released and is now held, so its objects leave the tree',
    fix: 'run `fleetc observe --from-source`, then `fleetc synth`',
  }),
  synth: ({ unit, waits }, _change, describeUnit) => ({
    severity: 'error',
    code: 'hold/released',
    message: `${describeUnit(unit)} is already released, and would now be held for ${listSome(waits)}`,
    fix: 'run `fleetc observe --from-source`, then synth again; until a fact can exist, state its value in the sources or make it optional',
    at: { unit, field: ['needs'] },
  }),
};
