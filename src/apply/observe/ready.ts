import { formatPath, getAt, isList, isObject, jsonEqual, removeAt, type Json, type Path } from '../../model/json.js';
import { describeRef } from '../../model/manifest.js';
import { livePath } from '../compare/fields.js';
import { compare, withFreshReading } from '../compare/inspect.js';
import { holdersOf } from '../compare/managed-fields.js';
import { readDesired, type DesiredObject } from '../desired.js';
import type { KubeClient, LiveObject } from '../kube/client.js';
import { tolerate } from '../kube/errors.js';
import { foreignClaims, managerOf } from '../ownership.js';
import { carrierOf, unitReadiness } from '../readiness/unit.js';
import type { Site } from '../scene.js';
import type { Observation } from './observation.js';

/** True once the live unit is what the tree holds, and is ready. */
export async function readyOf({ tree, cluster, connections }: Site, unit: string): Promise<Observation> {
  if (!tree.unitNames(cluster).includes(unit)) return { absent: 'the tree has no such unit' };
  const carrier = carrierOf(tree, { cluster, unit });
  const entry = tree.cluster(carrier.cluster);
  // The applier's inventory says which version it delivered. Argo CD and Flux leave only the objects to go by.
  // They are compared first, so that the health of an older version never counts.
  if (entry.delivery !== 'direct') {
    const client = connections.to(entry);
    const { objects } = readDesired(tree, carrier.cluster, [carrier.unit]);
    const found = await client.getAll(objects.map(({ ref }) => ref));
    for (const object of objects) {
      const reason = await withFreshReading(client, object, found.get(object.id), async (live) =>
        live ? whyNotCurrent(client, tree.fleet, object, live) : 'does not exist',
      );
      if (reason) return { absent: `${describeRef(object.ref)}: ${reason}` };
    }
  }
  const verdict = await unitReadiness(connections, tree, { cluster, unit });
  return verdict.state === 'ready' ? { value: true } : { absent: verdict.reason };
}

async function whyNotCurrent(
  client: KubeClient,
  fleet: string,
  object: DesiredObject,
  live: LiveObject,
): Promise<string | undefined> {
  if (object.marks.createOnly) return undefined;
  const { manifest, ignored } = object;
  const declared = ignored.reduce((rest, path) => removeAt(rest, path), removeAt(manifest, ['status']));
  const actual = ignored.reduce((rest, path) => removeAt(rest, livePath(manifest, live, path)), live);
  const { differing, extra } = contrast(declared, actual);
  const deliverers = foreignClaims(live, fleet).flatMap(({ managers }) => managers);
  const leftover = extra.find((path) => holdersOf(actual, path).some(({ manager }) => deliverers.includes(manager)));
  if (leftover) return `${formatPath(leftover)} is left from an earlier version`;
  if (!differing[0]) return undefined;
  // The server may spell a value its own way. Only a dry run tells, which read-only credentials may not ask for.
  const asked = await compare({ client, manager: managerOf(fleet) }, object, live).catch(tolerate(403));
  if (asked && asked.fields.length === 0 && !asked.refusal) return undefined;
  return `${asked?.fields[0]?.path ?? formatPath(differing[0])} is not yet as the tree has it`;
}

interface Contrast {
  /** Declared fields that the live object has otherwise. */
  readonly differing: Path[];
  /** Named list items and data keys that only the live object has. Defaults are neither. */
  readonly extra: Path[];
}

function contrast(
  declared: Json | undefined,
  live: Json | undefined,
  path: Path = [],
  found: Contrast = { differing: [], extra: [] },
): Contrast {
  const nameOf = (item: Json): Json | undefined => getAt(item, ['name']);
  if (isObject(declared)) {
    for (const [key, child] of Object.entries(declared)) contrast(child, getAt(live, [key]), [...path, key], found);
    const isData = path.length === 1 && path[0] === 'data';
    for (const key of isData && isObject(live) ? Object.keys(live) : []) {
      if (!Object.hasOwn(declared, key)) found.extra.push([...path, key]);
    }
  } else if (isList(declared) && isList(live) && isNamed(declared) && isNamed(live)) {
    const [wanted, present] = [declared.map(nameOf), live.map(nameOf)];
    for (const item of declared) {
      const at = present.indexOf(nameOf(item));
      if (at < 0) found.differing.push(path);
      else contrast(item, live[at], [...path, at], found);
    }
    present.forEach((name, at) => wanted.includes(name) || found.extra.push([...path, at]));
  } else if (isList(declared) && isList(live) && declared.length === live.length) {
    declared.forEach((item, at) => contrast(item, live[at], [...path, at], found));
  } else if (declared !== null && !jsonEqual(declared, live) && !(live === undefined && isZero(declared))) {
    found.differing.push(path);
  }
  return found;
}

function isNamed(list: readonly Json[]): boolean {
  const names = list.map((item) => getAt(item, ['name']));
  return names.every((name) => typeof name === 'string') && new Set(names).size === names.length;
}

/** Built-in kinds leave these out when they are read back. */
function isZero(value: Json | undefined): boolean {
  return !value || (isList(value) && value.length === 0);
}
