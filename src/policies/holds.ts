import { celProblem } from '../model/cel.js';
import { remember } from '../model/collections.js';
import type { Location, Report } from '../model/diagnostic.js';
import { compareText } from '../model/json.js';
import { describeDemand, readSlot, slotOf, type Lock } from '../model/lock.js';
import type { ReadFact } from '../model/needs.js';
import { mapUnits, type Plan } from '../model/plan.js';
import { factQuery, type FactDemand } from '../model/specs/fact.js';
import { messageOf, show, suggest } from '../model/text.js';
import { unitKey, type UnitRef } from '../model/tree-format.js';
import { validate } from '../model/validate.js';
import type { ScheduledUnit } from './schedule.js';

export interface LockView {
  readonly values: Lock;
  readonly locate: (cluster: string) => Location;
}

const NO_FACTS = {};

/** Looks up each unit's facts. One that lacks any is held, and so is every unit after it. */
export function resolveFacts(plan: Plan<ScheduledUnit>, lock: LockView, report: Report): Plan<ScheduledUnit> {
  const clusters = new Set(plan.clusters.map(({ cluster }) => cluster.name));
  const resolved = mapUnits(plan, (unit, cluster) =>
    Object.keys(unit.needs).length === 0 ? unit : withFacts(unit, cluster.name, { lock, clusters, report }),
  );
  return holdDependents(resolved);
}

interface Context {
  readonly lock: LockView;
  readonly clusters: ReadonlySet<string>;
  readonly report: Report;
}

function withFacts(unit: ScheduledUnit, consumer: string, context: Context): ScheduledUnit {
  const { lock, report } = context;
  const asked = new Map<string, FactDemand>();
  const lacking = new Set<string>();
  const read: ReadFact = (demand, type) => {
    if (!isValid(demand, unit, context)) return undefined;
    const slot = slotOf(demand, consumer);
    const key = `${describeDemand(demand)} ${slot.section}`;
    if (!demand.optional || !asked.has(key)) asked.set(key, demand);
    const stored = readSlot(lock.values, slot);
    const subject = { what: `the fact ${show(slot.key)}`, origin: () => lock.locate(slot.cluster) };
    const value = stored === undefined ? undefined : validate(type, stored, subject, report);
    if (value === undefined && !demand.optional) lacking.add(describeDemand(demand));
    return value === undefined ? undefined : { value };
  };
  const known = Object.entries(unit.needs).flatMap(([name, need]) => {
    try {
      const result = need(read);
      return result ? [[name, result.value] as const] : [];
    } catch (error) {
      const message = `the fact ${show(name)} of the unit ${show(unit.name)} fails: ${messageOf(error)}`;
      report.error(
        'fact/failed',
        unit.origin(['needs', name]),
        message,
        'correct the function, or the value in the lock',
        consumer,
      );
      return [];
    }
  });
  const demands = [...asked].sort(([a], [b]) => compareText(a, b)).map(([, demand]) => demand);
  if (known.length === Object.keys(unit.needs).length) {
    return { ...unit, facts: Object.fromEntries(known), entry: { ...unit.entry, facts: demands } };
  }
  // A leaving unit waits for nothing: the inventory knows what it had.
  const held = unit.entry.retire ? undefined : { facts: [...lacking].sort(), units: [] };
  return { ...unit, objects: [], sources: [], entry: { ...unit.entry, facts: demands, held } };
}

function isValid({ query }: FactDemand, { name, origin }: ScheduledUnit, { clusters, report }: Context): boolean {
  const what = `a fact of the unit ${show(name)}`;
  if (!validate(factQuery, query, { what, origin: () => origin(['needs']) }, report)) return false;
  if (!clusters.has(query.cluster)) {
    const message = `${what} is on the cluster ${show(query.cluster)}, which does not exist`;
    report.error('select/unknown-cluster', origin(['needs']), message, suggest(query.cluster, clusters));
    return false;
  }
  const problem = query.type === 'field' && celProblem(query.expression);
  if (problem) {
    const fix = 'write CEL over the variable "object", as in object.status.phase';
    report.error('cel/invalid', origin(['needs']), `${what}: ${show(query.expression)} is not valid: ${problem}`, fix);
  }
  return !problem;
}

export function factsOf(unit: ScheduledUnit): Readonly<Record<string, unknown>> {
  return unit.facts ?? NO_FACTS;
}

function holdDependents(plan: Plan<ScheduledUnit>): Plan<ScheduledUnit> {
  const held = new Set<string>();
  const dependents = new Map<string, string[]>();
  for (const { cluster, units } of plan.clusters) {
    for (const { name, entry } of units) {
      if (entry.retire || (!entry.held && entry.after.length === 0)) continue;
      const key = unitKey({ cluster: cluster.name, unit: name });
      if (entry.held) held.add(key);
      for (const edge of entry.after) remember(dependents, unitKey(edge), (): string[] => []).push(key);
    }
  }
  if (held.size === 0) return plan;
  // A set visits what is added while it is walked.
  for (const key of held) dependents.get(key)?.forEach((dependent) => held.add(dependent));
  return mapUnits(plan, (unit, cluster) => {
    if (!held.has(unitKey({ cluster: cluster.name, unit: unit.name }))) return unit;
    const units: UnitRef[] = unit.entry.after.filter((edge) => held.has(unitKey(edge)));
    return {
      ...unit,
      objects: [],
      sources: [],
      entry: { ...unit.entry, held: { facts: unit.entry.held?.facts ?? [], units } },
    };
  });
}
