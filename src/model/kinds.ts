import { readFileSync } from 'node:fs';
import { packageFile } from '../base/package.js';
import { once } from '../base/collections.js';
import { getAt, isList, isObject, own, type Json } from '../base/json.js';
import { isCrd, kindKey, type Manifest, type ObjectRef } from './manifest.js';

/** The lists of a type that merge by key, and the way down to them. */
export interface Shape {
  /** On a list: the fields that identify an item. None means a set of scalars. Without it the list is replaced whole. */
  readonly keys?: readonly string[];
  /** By field name; a list's shape has the fields of its items. */
  readonly fields?: Readonly<Record<string, Shape>>;
}

export interface KindInfo {
  readonly group: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly shape?: Shape;
  /** Built-in kinds that cannot be listed and watched, such as reviews, are requests and not stored objects. */
  readonly transient?: boolean;
  /** The definition that this came from, when the input has one. */
  readonly crd?: Manifest;
}

interface StoredShape {
  readonly keys?: string[];
  readonly type?: string;
}

interface StoredTable {
  readonly kubernetes: string;
  readonly kinds: (Omit<KindInfo, 'shape'> & { readonly type?: string })[];
  readonly types: Record<string, Record<string, StoredShape>>;
}

/** A file of `data/`, which a generator in `scripts/` writes. */
export function readData(name: string): unknown {
  return JSON.parse(readFileSync(packageFile(`data/${name}`), 'utf8'));
}

const stored = once(() => readData('kinds.json') as StoredTable);

/** The version of the API server that the built-in kinds were read from. */
export function builtInVersion(): string {
  return stored().kubernetes;
}

const builtIn = once((): ReadonlyMap<string, KindInfo> => {
  const { kinds, types } = stored();
  const fields = new Map(Object.keys(types).map((type) => [type, {} as Record<string, Shape>]));
  const link = ({ keys, type }: StoredShape): Shape => ({ keys, fields: fields.get(type ?? '') });
  for (const [type, linked] of fields) {
    for (const [name, field] of Object.entries(types[type] ?? {})) linked[name] = link(field);
  }
  return new Map(kinds.map(({ type, ...info }) => [`${info.group}/${info.kind}`, { ...info, shape: link({ type }) }]));
});

/** Plural, scope and merge keys: from a real API server for built-in kinds, else from CRDs. Nothing is guessed. */
export class KindTable {
  private readonly custom: ReadonlyMap<string, KindInfo>;

  /** Of two entries for one kind, the later wins. */
  constructor(custom: readonly KindInfo[] = []) {
    this.custom = new Map(custom.map((info) => [`${info.group}/${info.kind}`, info]));
  }

  with(more: readonly KindInfo[]): KindTable {
    return new KindTable([...this.custom.values(), ...more]);
  }

  find(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): KindInfo | undefined {
    const key = kindKey(object);
    return builtIn().get(key) ?? this.custom.get(key);
  }
}

export function isBuiltIn(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return builtIn().has(kindKey(object));
}

export function fieldShape(shape: Shape | undefined, field: string): Shape | undefined {
  return own(shape?.fields, field);
}

/** The kind that a CRD defines, if `manifest` is a complete one. */
export function kindOfCrd(manifest: Manifest): KindInfo | undefined {
  if (!isCrd(manifest)) return undefined;
  const spec = (...path: string[]): Json | undefined => getAt(manifest, ['spec', ...path]);
  const [group, kind, plural, versions] = [
    spec('group'),
    spec('names', 'kind'),
    spec('names', 'plural'),
    spec('versions'),
  ];
  if (typeof group !== 'string' || typeof kind !== 'string' || typeof plural !== 'string') return undefined;
  const stored = isList(versions) ? versions.find((version) => getAt(version, ['storage'])) : undefined;
  const shape = shapeOfSchema(getAt(stored, ['schema', 'openAPIV3Schema']));
  return { group, kind, plural, namespaced: spec('scope') !== 'Cluster', shape, crd: manifest };
}

function shapeOfSchema(schema: Json | undefined): Shape | undefined {
  if (!isObject(schema)) return undefined;
  if (schema.type === 'array') {
    const keys = schema['x-kubernetes-list-type'] === 'set' ? [] : schema['x-kubernetes-list-map-keys'];
    return isList(keys) ? { keys: keys.map(String), fields: shapeOfSchema(schema.items)?.fields } : undefined;
  }
  const fields = Object.entries(isObject(schema.properties) ? schema.properties : {}).flatMap(([name, property]) => {
    const shape = shapeOfSchema(property);
    return shape ? [[name, shape] as const] : [];
  });
  return fields.length > 0 ? { fields: Object.fromEntries(fields) } : undefined;
}
