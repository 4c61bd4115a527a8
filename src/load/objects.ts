import { z } from 'zod';
import { within, type Location, type Origin, type Report } from '../base/diagnostic.js';
import { getAt, isObject, removeAt, setAt, share, type Json, type JsonObject } from '../base/json.js';
import { HELM_HOOK } from '../model/hooks.js';
import { withoutAnnotations, type Manifest } from '../model/manifest.js';
import { resourceOf, type Resource } from '../model/resource.js';
import { LAST_APPLIED } from '../model/secrets.js';
import { text } from '../model/specs/common.js';
import { validate } from '../model/validate.js';
import { listItems } from './list-items.js';

const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'managedFields',
  'selfLink',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
];
const SERVER_OWNED = [['status'], ...SERVER_METADATA.map((field) => ['metadata', field])];

const textMap = z.record(z.string(), z.string().nullable()).nullish();

const envelope = z.looseObject({
  apiVersion: z.string().regex(/^([\w.-]+\/)?[\w-]+$/, 'write GROUP/VERSION, or v1 for the core group'),
  kind: z.string().regex(/^[A-Za-z][\w-]*$/, 'write a kind such as Deployment'),
  metadata: z.looseObject({
    name: text.regex(/^(?!\.\.?$)[^/%]*$|\{\{/, 'a name cannot be "." or "..", or contain "/" or "%"'),
    namespace: z.string().nullish(),
    labels: textMap,
    annotations: textMap,
  }),
});

/** The Kubernetes objects in a document, with `*List` wrappers taken off. Anything else is reported. */
export function readObjects(value: Json, origin: Origin, report: Report): Resource[] {
  if (!isObject(value) || (value.apiVersion === undefined && value.kind === undefined)) {
    refuseData(origin(), report);
    return [];
  }
  const { kind } = value;
  const items = listItems(value);
  if (items) return items.flatMap((item, i) => readObjects(item, within(origin, 'items', i), report));
  const what = typeof kind === 'string' ? `this ${kind}` : 'this object';
  const named = withHookName(value);
  if (!validate(envelope, named, { what, origin, hideValues: kind === 'Secret' }, report)) return [];
  return [resourceOf(share(withoutBlanks(named as Manifest)), origin)];
}

export function refuseData(at: Location, report: Report): void {
  const fix = 'give it apiVersion, kind and metadata.name, or move the file out of the fleet';
  report.error('object/not-an-object', at, 'this is not a Kubernetes object', fix);
}

/** Helm gives a hook with a `generateName` a new name for each run. Here it keeps one name, and is replaced. */
function withHookName(object: JsonObject): JsonObject {
  const { name, generateName, annotations } = isObject(object.metadata) ? object.metadata : ({} as JsonObject);
  if (name || typeof generateName !== 'string' || !getAt(annotations, [HELM_HOOK])) return object;
  const path = ['metadata', 'name'];
  return setAt(removeAt(object, ['metadata', 'generateName']), path, generateName.replace(/[-.]+$/, ''));
}

/** Helm charts often leave `labels:` or `namespace:` empty, and the server reads a label without a value as "". */
function withoutBlanks(manifest: Manifest): Manifest {
  const { labels, annotations } = manifest.metadata;
  const values: unknown[] = Object.values(manifest.metadata);
  const hasNull = (map: object = {}): boolean => Object.values(map).includes(null);
  if (!values.includes(null) && !values.includes('') && !hasNull(labels) && !hasNull(annotations)) return manifest;
  const fields = Object.entries(manifest.metadata).filter(([, value]) => value !== null && value !== '');
  const metadata = fields.map(([key, value]) =>
    (key === 'labels' || key === 'annotations') && isObject(value)
      ? [key, Object.fromEntries(Object.entries(value).map(([name, item]) => [name, item ?? '']))]
      : [key, value],
  );
  return { ...manifest, metadata: Object.fromEntries(metadata) as Manifest['metadata'] };
}

/** Like `readObjects`, for objects that will be delivered: what only a server writes is dropped. */
export function readWorkload(value: Json, origin: Origin, report: Report): Resource[] {
  return readObjects(value, origin, report).map(asWorkload);
}

export function asWorkload(resource: Resource): Resource {
  const { manifest, origin } = resource;
  // An export names its owners by their UIDs. A cluster that has no such owner deletes the object at once.
  const paths = manifest.metadata.uid === undefined ? SERVER_OWNED : [...SERVER_OWNED, ['metadata', 'ownerReferences']];
  const bare = paths.reduce(removeAt<Manifest>, withoutAnnotations(manifest, [LAST_APPLIED]));
  return bare === manifest ? resource : resourceOf(share(bare), origin);
}
