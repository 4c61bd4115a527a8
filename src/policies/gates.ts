import { extended, mapShared } from '../base/collections.js';
import type { KindTable } from '../model/kinds.js';
import { mapUnits, type Plan, type PlannedUnit } from '../model/plan.js';
import type { Gate } from '../model/specs/gate.js';

/** Gives each gate's object its namespace, as the unit's objects got theirs. */
export function placeGates(plan: Plan): Plan {
  return mapUnits(plan, (unit) => {
    const readyWhen = mapShared(unit.entry.readyWhen, (gate) => {
      const namespace = namespaceOf(gate, unit, plan.kinds) || undefined;
      return namespace === gate.namespace ? gate : extended(gate, { namespace });
    }) as Gate[];
    return readyWhen === unit.entry.readyWhen ? unit : { ...unit, entry: { ...unit.entry, readyWhen } };
  });
}

function namespaceOf(gate: Gate, { objects, settings }: PlannedUnit, kinds: KindTable): string | undefined {
  const namespaced = kinds.find(gate)?.namespaced;
  if (namespaced === false) return undefined;
  if (gate.namespace !== undefined) return gate.namespace;
  const own = objects.filter(({ manifest }) => manifest.kind === gate.kind && manifest.metadata.name === gate.name);
  return own.length === 1
    ? own[0]?.manifest.metadata.namespace
    : (settings.namespace ?? (namespaced ? 'default' : undefined));
}
