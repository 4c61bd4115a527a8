import { mapShared, memoize } from '../base/collections.js';
import { formatLocation, type Report } from '../base/diagnostic.js';
import { orderGraph } from '../base/graph.js';
import { compareText, jsonEqual } from '../base/json.js';
import { show, suggest } from '../base/text.js';
import { applyRank, isFoundation } from '../model/apply-order.js';
import { definedKind, describeObject, idOfRef, isCrd, isNamespace, kindKey, refOf } from '../model/manifest.js';
import { describeUnit, mapObjects, titlesIn, type Plan, type PlannedCluster, type PlannedUnit } from '../model/plan.js';
import { byIds, hasSameHeads, hasSameIds } from '../model/recurring.js';
import type { Resource } from '../model/resource.js';
import { isSecretReference } from '../model/specs/secret-reference.js';
import { unitKey, withTitle, type UnitRef } from '../model/tree-format.js';
import { reportDuplicate } from './pool.js';

/** Sorts each unit into apply order, and sees that an object is in one unit per cluster. */
export function orderObjects(plan: Plan, report: Report): Plan {
  const orderOf = byIds(applyOrder);
  const sorted = mapObjects(plan, (unit, cluster) => {
    const { objects } = unit;
    const { places, hasRepeats } = orderOf(unit);
    const ordered = places?.map((i) => objects[i] as Resource) ?? objects;
    if (!hasRepeats) return ordered;
    return ordered.filter((resource, i) => {
      const previous = ordered[i - 1];
      if (previous?.id !== resource.id) return true;
      if (!jsonEqual(previous.manifest, resource.manifest)) reportDuplicate(previous, resource, report, cluster.name);
      return false;
    });
  });
  let passed: PlannedCluster | undefined;
  for (const planned of sorted.clusters) {
    const isKnown = passed && (hasSameHeads(planned, passed) || hasSameIds(planned, passed));
    passed = isKnown || checkOneOwner(planned, report) ? planned : undefined;
  }
  return sorted;
}

/** `places` is absent if the objects are in order. */
function applyOrder(objects: readonly Resource[]): { places?: readonly number[]; hasRepeats: boolean } {
  const at = (i?: number): Resource => objects[i as number] as Resource;
  if (objects.every((resource, i) => i === 0 || compareForApply(at(i - 1), resource) < 0)) return { hasRepeats: false };
  const places = [...objects.keys()].sort((a, b) => compareForApply(at(a), at(b)));
  return { places, hasRepeats: places.some((place, i) => i > 0 && at(place).id === at(places[i - 1]).id) };
}

function compareForApply(a: Resource, b: Resource): number {
  const [phaseA, phaseB] = [a.phase ?? 0, b.phase ?? 0];
  const byPhase =
    phaseA === phaseB ? 0 : Number(isFoundation(b.manifest)) - Number(isFoundation(a.manifest)) || phaseA - phaseB;
  return byPhase || applyRank(a.manifest.kind) - applyRank(b.manifest.kind) || compareText(a.id, b.id);
}

/** Returns whether each object has one owner. */
function checkOneOwner({ cluster, units }: PlannedCluster, report: Report): boolean {
  const owners = new Map<string, PlannedUnit>();
  const identity = ({ id, manifest }: Resource): string =>
    isSecretReference(manifest) ? idOfRef({ ...refOf(manifest), apiVersion: 'v1', kind: 'Secret' }) : id;
  for (const unit of units) {
    for (const resource of unit.objects) {
      const id = identity(resource);
      const owner = owners.get(id);
      if (!owner) {
        owners.set(id, unit);
        continue;
      }
      const first = owner.objects.find((other) => identity(other) === id) as Resource;
      const message = `${describeObject(resource.manifest)} in ${describeUnit(unit)} is also in ${owner.title ?? show(owner.name)}, at ${formatLocation(first.origin())}`;
      report.error(
        'object/duplicate',
        resource.origin(),
        message,
        'keep it in one unit, and put the other after that one',
        cluster.name,
      );
    }
  }
  return owners.size === units.reduce((sum, { objects }) => sum + objects.length, 0);
}

/** Adds the edges that follow from the objects: a Namespace or a CRD comes before what needs it. */
export function inferEdges(plan: Plan): Plan {
  const outlineOf = byIds(outline);
  let outlines: Outline[] = [];
  const clusters = plan.clusters.map((planned, place) => {
    const { cluster, units } = planned;
    if (!hasSameHeads(planned, plan.clusters[place - 1])) outlines = units.map(outlineOf);
    const providers = new Map<string, string>();
    units.forEach(({ name, objects }, i) => {
      const { namespaces, crds } = outlines[i] as Outline;
      for (const namespace of namespaces) providers.set(namespace, name);
      for (const place of crds) providers.set(definedKind((objects[place] as Resource).manifest), name);
    });
    const withEdges = (unit: PlannedUnit, i: number): PlannedUnit => {
      let edges = unit.entry.after;
      for (const need of (outlines[i] as Outline).needs) {
        const provider = providers.get(need);
        if (provider && provider !== unit.name) edges = [...edges, { cluster: cluster.name, unit: provider }];
      }
      if (edges.length === 0) return unit;
      const sorted = edges.length > 1 ? edges.toSorted((a, b) => compareText(unitKey(a), unitKey(b))) : edges;
      const after = sorted.filter(
        ({ cluster, unit }, k) => unit !== sorted[k - 1]?.unit || cluster !== sorted[k - 1]?.cluster,
      );
      return { ...unit, entry: { ...unit.entry, after } };
    };
    const ordered = mapShared(units, withEdges);
    return ordered === units ? planned : { cluster, units: ordered };
  });
  return { ...plan, clusters };
}

interface Outline {
  readonly namespaces: readonly string[];
  /** Where its CRDs stand. */
  readonly crds: readonly number[];
  /** The namespaces that its objects are in, and their kinds as `group/Kind`. */
  readonly needs: readonly string[];
}

function outline(objects: readonly Resource[]): Outline {
  const [namespaces, crds, needs] = [[] as string[], [] as number[], new Set<string>()];
  objects.forEach(({ manifest }, i) => {
    // Sorted, so the Namespaces and CRDs are at the front.
    const isAtFront = i === namespaces.length + crds.length;
    if (isAtFront && isNamespace(manifest)) namespaces.push(manifest.metadata.name);
    if (isAtFront && isCrd(manifest)) crds.push(i);
    if (manifest.metadata.namespace) needs.add(manifest.metadata.namespace);
    // The group of a CRD always has a dot.
    if (manifest.apiVersion.includes('.')) needs.add(kindKey(manifest));
  });
  return { namespaces, crds, needs: [...needs] };
}

interface UnitNode extends UnitRef {
  readonly planned: PlannedUnit;
  /** Of the units that it comes after, those that come after others. */
  readonly before: UnitNode[];
}

/** Every edge must lead to a unit that is there and stays, and none may lead back. */
export function checkEdges(plan: Plan, report: Report): void {
  const byCluster = new Map(plan.clusters.map(({ cluster, units }) => [cluster.name, units]));
  const nodesOn = memoize((cluster: string) => {
    const named = new Map<string, UnitNode>();
    for (const planned of byCluster.get(cluster) ?? [])
      named.set(planned.name, { cluster, unit: planned.name, planned, before: [] });
    return named;
  });
  const titleOf = titlesIn(plan);
  const waiting: UnitNode[] = [];
  for (const [cluster, units] of byCluster) {
    for (const planned of units.filter(({ entry }) => entry.after.length > 0)) {
      const node = nodesOn(cluster).get(planned.name) as UnitNode;
      waiting.push(node);
      for (const edge of planned.entry.after) {
        const earlier = nodesOn(edge.cluster).get(edge.unit);
        const target = earlier?.planned;
        if (earlier && earlier.planned.entry.after.length > 0) node.before.push(earlier);
        if (target && (target.entry.retire !== 'delete' || planned.entry.retire === 'delete')) continue;
        const where = edge.cluster === cluster ? '' : ` on ${edge.cluster}`;
        const subject = `${describeUnit(planned)} comes after ${target?.title ?? withTitle(show(edge.unit), titleOf(edge))}${where}`;
        const at = planned.origin(['after']);
        const there = byCluster.get(edge.cluster)?.map(({ name }) => name);
        const fix = there
          ? `bind it there too; or ${suggest(edge.unit, there)}`
          : `for the cluster, ${suggest(edge.cluster, byCluster.keys())}`;
        if (target)
          report.error(
            'order/retired',
            at,
            `${subject}, which is being deleted`,
            'retire both, or move what it needs',
            cluster,
          );
        else report.error('order/missing-unit', at, `${subject}, which is not delivered there`, fix, cluster);
      }
    }
  }
  const { cycles } = orderGraph(waiting, ({ before }) => before);
  for (const cycle of cycles) {
    const [first] = cycle;
    if (!first) continue;
    const local = cycle.every(({ cluster }) => cluster === first.cluster);
    const chain = [...cycle, first]
      .map((node) => withTitle(local ? node.unit : unitKey(node), node.planned.title))
      .join(' → ');
    const fix = 'remove an "after", or move a Namespace or CRD that both need into a unit of its own';
    report.error(
      'order/cycle',
      first.planned.origin(['after']),
      `units wait for each other in a cycle: ${chain}`,
      fix,
      first.cluster,
    );
  }
}
