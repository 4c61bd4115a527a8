import type { Report } from '../model/diagnostic.js';
import type { ClusterModel } from '../model/fleet.js';
import type { Plan } from '../model/plan.js';
import { hubOf } from '../model/specs/delivery.js';
import { listSome, show } from '../model/text.js';
import { treePath, workUnitName } from '../model/tree-format.js';
import { waitsOf } from './hold-notices.js';
import { unlessDamaged, type PreviousTree } from './previous.js';

/** Consumers prune what is missing, so a unit that was released must never be held again. */
export function checkReleasedHolds(plan: Plan, previous: PreviousTree, report: Report): void {
  for (const { cluster, units } of plan.clusters) {
    for (const { name, origin, entry } of units) {
      if (!entry.held || !wasReleased(cluster, name, previous)) continue;
      const message = `the unit ${show(name)} is already released, and would now be held for ${listSome(waitsOf(entry, cluster.name))}`;
      const fix = 'run `fleetc observe --from-source`, then synth again; make a fact optional until it exists';
      report.error('hold/released', origin(['needs']), message, fix, cluster.name);
    }
  }
}

function wasReleased({ name, delivery }: ClusterModel, unit: string, previous: PreviousTree): boolean {
  const has = (path: string): boolean => previous.files.read(path) !== undefined;
  const hub = hubOf(delivery);
  if (has(treePath.manifests(name, unit))) return true;
  if (hub !== undefined && has(treePath.manifests(hub, workUnitName(name, unit)))) return true;
  const entry = has(treePath.unit(name, unit)) ? unlessDamaged(() => previous.unit(name, unit)) : undefined;
  return entry !== undefined && !entry.held && entry.retire !== 'delete';
}
