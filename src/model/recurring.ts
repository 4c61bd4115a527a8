// A cluster has mostly the objects of the one before it. These functions let a pass look only at what differs.
import type { Manifest } from './manifest.js';
import type { Plan, PlannedCluster, PlannedUnit } from './plan.js';
import type { Resource } from './resource.js';

const NO_OBJECTS: readonly Resource[] = [];

/**
 * Makes a search for a unit's objects that pass a pure test. A unit has mostly the same objects on every cluster, so
 * an object that stands where it stood on the last cluster is not tested again.
 */
export function objectsWhere(test: (resource: Resource) => boolean): (unit: PlannedUnit) => readonly Resource[] {
  const lastOf = new Map<string, { objects: readonly Resource[]; readonly verdicts: boolean[] }>();
  return ({ name, objects }) => {
    let last = lastOf.get(name);
    if (!last) lastOf.set(name, (last = { objects: NO_OBJECTS, verdicts: [] }));
    const { objects: earlier, verdicts } = last;
    let found: Resource[] | undefined;
    for (let i = 0; i < objects.length; i++) {
      const resource = objects[i] as Resource;
      if (resource === earlier[i] ? verdicts[i] : (verdicts[i] = test(resource))) (found ??= []).push(resource);
    }
    last.objects = objects;
    return found ?? NO_OBJECTS;
  };
}

/** Makes a function of a unit that runs again only where the last cluster's objects had other ids, or other phases. */
export function byIds<T>(compute: (objects: readonly Resource[]) => T): (unit: PlannedUnit) => T {
  const lastOf = new Map<string, { readonly objects: readonly Resource[]; readonly result: T }>();
  return ({ name, objects }) => {
    let last = lastOf.get(name);
    if (!last || !areAlike(objects, last.objects, isSameId))
      lastOf.set(name, (last = { objects, result: compute(objects) }));
    return last.result;
  };
}

type Alike = (a: Resource, b: Resource) => boolean;

const isSameId: Alike = (a, b) => a.id === b.id && a.phase === b.phase;
const isSameHead: Alike = (a, b) =>
  isSameId(a, b) && a.manifest.metadata === b.manifest.metadata && a.manifest.apiVersion === b.manifest.apiVersion;

function areAlike(these: readonly Resource[], those: readonly Resource[], isAlike: Alike): boolean {
  if (these.length !== those.length) return false;
  for (let i = 0; i < these.length; i++)
    if (these[i] !== those[i] && !isAlike(these[i] as Resource, those[i] as Resource)) return false;
  return true;
}

function haveAlikeObjects(these: Units, those: Units, isAlike: Alike): boolean {
  return (
    these.length === those.length &&
    these.every(({ objects }, i) => areAlike(objects, (those[i] as PlannedUnit).objects, isAlike))
  );
}

/** Whether the units of two clusters have, place by place, objects with the same ids and phases. */
export function hasSameIds({ units }: PlannedCluster, other: PlannedCluster): boolean {
  return haveAlikeObjects(units, other.units, isSameId);
}

/** All of an object but its content, which is where clusters mostly differ. */
export interface Head extends Pick<Resource, 'id' | 'phase'> {
  readonly manifest: Pick<Manifest, 'apiVersion' | 'kind' | 'metadata'>;
}

/** Lets a pass that concerns few fleets leave the others as they are. */
export function hasObject({ clusters }: Plan, test: (head: Head) => boolean): boolean {
  const search = objectsWhere(test);
  return clusters.some(
    (planned, i) => !hasSameHeads(planned, clusters[i - 1]) && planned.units.some((unit) => search(unit).length > 0),
  );
}

type Units = PlannedCluster['units'];

/** A pass that changes nothing on a cluster leaves it its list of units, so the next pass finds the answer here. */
const comparisons = new WeakMap<Units, { readonly to: Units; readonly isSame: boolean }>();

/** Whether the units of two clusters have, place by place, objects with the very same heads. */
export function hasSameHeads({ units }: PlannedCluster, other: PlannedCluster | undefined): boolean {
  if (!other) return false;
  const known = comparisons.get(units);
  if (known?.to === other.units) return known.isSame;
  const isSame = haveAlikeObjects(units, other.units, isSameHead);
  comparisons.set(units, { to: other.units, isSame });
  return isSame;
}
