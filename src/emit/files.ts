import { memoize, remember } from '../base/collections.js';
import { canonicalJson, sortedKeys, type Json, type JsonObject } from '../base/json.js';
import { isFoundation } from '../model/apply-order.js';
import { traitsOf } from '../model/deliveries.js';
import type { ClusterModel } from '../model/fleet.js';
import { awaitedHooks } from '../model/hooks.js';
import type { Plan, PlannedCluster, PlannedUnit } from '../model/plan.js';
import type { MarksLock } from '../model/prune-marks.js';
import { hasObject } from '../model/recurring.js';
import { earlierNames } from '../model/renames.js';
import type { Resource } from '../model/resource.js';
import {
  JSON_HEADER,
  TREE_VERSION,
  treePath,
  YAML_HEADER,
  type ClusterEntry,
  type OutputFile,
  type OutputFolder,
  type RolloutEntry,
} from '../model/tree-format.js';
import { yamlSeries, type Written } from '../syntax/yaml/series.js';
import { writeDocuments } from '../syntax/yaml/write.js';
import { NOT_DELIVERED } from './imported.js';

/** A file of manifests, each begun by `---`. */
export function yamlFile(path: string, documents: () => readonly JsonObject[]): OutputFile {
  return { path, text: () => YAML_HEADER + writeDocuments(documents()) };
}

function isBlank(value: unknown): boolean {
  return value === undefined || (Array.isArray(value) && value.length === 0);
}

function saysNothing(entry: object): boolean {
  for (const key in entry) if (!isBlank(entry[key as keyof object])) return false;
  return true;
}

/** A unit has the same gates and readouts on many clusters. */
const sharedText = new WeakMap<object, string>();
const SHARED_FIELDS = ['readyWhen', 'shows'];

function fieldText(value: unknown): string {
  return canonicalJson(value, 2).replaceAll('\n', '\n  ');
}

function indexText(entry: object): string {
  let text = JSON_HEADER;
  for (const key of sortedKeys(entry as JsonObject)) {
    const value = entry[key as keyof object] as object;
    if (isBlank(value)) continue;
    const field = SHARED_FIELDS.includes(key) ? remember(sharedText, value, () => fieldText(value)) : fieldText(value);
    text += `,\n  "${key}": ${field}`;
  }
  return `${text}\n}\n`;
}

function indexFile(path: string, entry: object): OutputFile {
  return { path, text: () => indexText(entry) };
}

/** @param entries By their path. */
function indexFolder(path: string, entries: readonly (readonly [path: string, entry: object])[]): OutputFolder {
  return { path, files: () => entries.map(([at, entry]) => indexFile(at, entry)), gist: () => entries };
}

/** What the index says beyond the plan. */
export interface Remembered {
  readonly marks: MarksLock;
  readonly rolloutIndex: ReadonlyMap<string, RolloutEntry>;
}

/** The manifests and the index, made as they are asked for. */
export function* treeFiles(plan: Plan, { marks, rolloutIndex }: Remembered): Iterable<OutputFile | OutputFolder> {
  const { fleet, clusters } = plan;
  const { guard, release } = fleet.spec;
  yield indexFile(treePath.fleet, { version: TREE_VERSION, name: fleet.name, guard, release });
  for (const [name, entry] of rolloutIndex) yield indexFile(treePath.rollout(name), entry);
  yield indexFolder(
    'index/clusters',
    clusters.map(({ cluster }) => [treePath.cluster(cluster.name), clusterEntryOf(cluster)]),
  );
  const hasPhases = hasObject(plan, ({ phase }) => Boolean(phase));
  const seriesOf = memoize<string, Series>(yamlSeries);
  for (const planned of clusters) {
    const objects = marks.get(planned.cluster.name)?.objects;
    if (objects) yield indexFile(treePath.marks(planned.cluster.name), { objects });
    yield manifestsFolder(planned, seriesOf);
    yield entriesFolder(planned, hasPhases);
  }
}

export function clusterEntryOf({
  name,
  labels,
  context,
  delivery,
  kubernetesVersion,
  spec,
}: ClusterModel): ClusterEntry {
  const renamedFrom = spec.renamedFrom === undefined ? undefined : [...earlierNames(spec.renamedFrom)];
  const holds = { frozen: spec.frozen || undefined, maintenanceWindows: spec.maintenanceWindows };
  return { name, labels, context, delivery, kubernetesVersion, renamedFrom, ...holds, retire: spec.retire };
}

/** Where a new phase begins. The applier otherwise orders by kind alone, with Namespaces and CRDs always first. */
function barriersOf(objects: readonly Resource[]): string[] | undefined {
  if (!objects.some(({ phase }) => phase)) return undefined;
  const ordinary = objects.filter(({ manifest }) => !isFoundation(manifest));
  return ordinary.filter(({ phase = 0 }, i) => i > 0 && phase !== (ordinary[i - 1]?.phase ?? 0)).map(({ id }) => id);
}

type Series = ReturnType<typeof yamlSeries>;

function manifestsFolder({ cluster, units }: PlannedCluster, seriesOf: (unit: string) => Series): OutputFolder {
  const present = units.filter(({ objects }) => objects.length > 0);
  const written = present.map(({ name, objects }) => seriesOf(name)(objects.map(manifestOf)));
  const fileOf = ({ name, entry }: PlannedUnit, i: number): OutputFile => ({
    path: treePath.manifests(cluster.name, name),
    text: () => YAML_HEADER + (entry.imported ? NOT_DELIVERED : '') + (written[i] as Written).text(),
  });
  const gistOf = ({ name, entry }: PlannedUnit, i: number): Json => [
    name,
    !entry.imported,
    (written[i] as Written).gist(),
  ];
  return {
    path: `clusters/${cluster.name}`,
    files: () => present.map(fileOf),
    gist: () => present.map(gistOf),
  };
}

function manifestOf({ manifest }: Resource): JsonObject {
  return manifest;
}

function entriesFolder({ cluster, units }: PlannedCluster, hasPhases: boolean): OutputFolder {
  const { readsIndex } = traitsOf(cluster.delivery);
  const entries: [string, object][] = [];
  for (const { name, objects, entry: planned } of units) {
    const barriers = hasPhases && readsIndex ? barriersOf(objects) : undefined;
    const hooks = barriers && awaitedHooks(objects).map(({ id }) => id);
    const entry = barriers ? { ...planned, barriers, ...(hooks?.[0] && { awaitedHooks: hooks }) } : planned;
    // A unit without manifests is known by its entry alone, and others may come after it.
    if (objects.length === 0 || !saysNothing(entry)) entries.push([treePath.unit(cluster.name, name), entry]);
  }
  return indexFolder(`index/units/${cluster.name}`, entries);
}
