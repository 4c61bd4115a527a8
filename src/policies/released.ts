import type { Report } from '../model/diagnostic.js';
import type { Plan } from '../model/plan.js';
import { listSome, show } from '../model/text.js';
import { unitKey } from '../model/tree-format.js';

/** Consumers prune what is missing, so a unit that was released must never be held again. */
export function checkReleasedHolds(
  plan: Plan,
  wasReleased: (cluster: string, unit: string) => boolean,
  report: Report,
): void {
  for (const { cluster, units } of plan.clusters) {
    for (const { name, origin, entry } of units) {
      if (!entry.held || !wasReleased(cluster.name, name)) continue;
      const waits = listSome([...entry.held.facts, ...entry.held.units.map(unitKey)]);
      const message = `the unit ${show(name)} is already released, and would now be held for: ${waits}`;
      report.error(
        'hold/released',
        origin(['needs']),
        message,
        'run `fleetc observe --from-source`, then synth again',
        cluster.name,
      );
    }
  }
}
