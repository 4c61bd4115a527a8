import { mapShared, once } from '../base/collections.js';
import type { Origin } from '../base/diagnostic.js';
import { show } from '../base/text.js';
import type { ClusterModel, Declared } from './fleet.js';
import type { CarriedFields } from './imports.js';
import type { KindTable } from './kinds.js';
import type { Author, Resource } from './resource.js';
import type { FleetSpec } from './specs/fleet.js';
import type { UnitSettings } from './specs/unit.js';
import type { UnitEntry, UnitRef } from './tree-format.js';

/** One unit on one cluster. */
export interface PlannedUnit {
  readonly name: string;
  /** What a library's users know it as. */
  readonly title?: string;
  readonly origin: Origin;
  readonly settings: UnitSettings;
  /** The bindings and policies that brought it here. */
  readonly bindings: readonly Author[];
  /** What the index says of it. */
  readonly entry: UnitEntry;
  /** In apply order. A held unit has none. */
  readonly objects: readonly Resource[];
  /** For an Application that was handed over. */
  readonly carried?: CarriedFields;
}

/** How a sentence names a unit. */
export function describeUnit({ name, title }: Pick<PlannedUnit, 'name' | 'title'>): string {
  return title ?? `the unit ${show(name)}`;
}

export interface PlannedCluster<Unit extends PlannedUnit = PlannedUnit> {
  readonly cluster: ClusterModel;
  /** Sorted by name. */
  readonly units: readonly Unit[];
}

/** What every cluster gets. Each pass takes a plan and returns a new one. */
export interface Plan<Unit extends PlannedUnit = PlannedUnit> {
  readonly fleet: Declared<FleetSpec>;
  readonly kinds: KindTable;
  /** Sorted by name. */
  readonly clusters: readonly PlannedCluster<Unit>[];
  /** By cluster, the Argo CD Applications whose units have all gone. They stay to prune what those units had. */
  readonly vacantApplications?: ReadonlyMap<string, readonly string[]>;
}

/** @param concerns The clusters for which it is false keep their units, so `To` must then be `From`. */
export function mapUnits<From extends PlannedUnit, To extends PlannedUnit>(
  plan: Plan<From>,
  change: (unit: From, cluster: ClusterModel) => To,
  concerns: (cluster: ClusterModel) => boolean = () => true,
): Plan<To> {
  const clusters = plan.clusters.map((planned): PlannedCluster<To> => {
    const { cluster } = planned;
    const units = concerns(cluster)
      ? mapShared<PlannedUnit>(planned.units, (unit) => change(unit as From, cluster))
      : planned.units;
    return (units === planned.units ? planned : { cluster, units }) as PlannedCluster<To>;
  });
  return { ...plan, clusters };
}

/** Changes each unit's objects. A unit whose list comes back unchanged is kept as it is. */
export function mapObjects<Unit extends PlannedUnit>(
  plan: Plan<Unit>,
  change: (unit: Unit, cluster: ClusterModel) => readonly Resource[],
  concerns?: (cluster: ClusterModel) => boolean,
): Plan<Unit> {
  const withObjects = (unit: Unit, cluster: ClusterModel): Unit => {
    const objects = change(unit, cluster);
    return objects === unit.objects ? unit : { ...unit, objects };
  };
  return mapUnits(plan, withObjects, concerns);
}

/** Finds the title of a unit of the plan. The first call makes the index, since most runs never ask. */
export function titlesIn({ clusters }: Plan): (ref: UnitRef) => string | undefined {
  const titles = once(() => {
    const titled = clusters.flatMap(({ units }) => units.filter(({ title }) => title));
    return new Map(titled.map(({ name, title }) => [name, title]));
  });
  return ({ unit }) => titles().get(unit);
}
