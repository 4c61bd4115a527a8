// Writes data/kinds.json and data/schemas.json from a real API server: `npx tsx scripts/generate-kinds.ts`.
import { writeFileSync } from 'node:fs';
import { startControlPlane } from './control-plane.js';
import { installTools } from './tools.js';

interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  additionalProperties?: Schema;
  'x-kubernetes-list-type'?: string;
  items?: Schema;
  properties?: Record<string, Schema>;
  'x-kubernetes-patch-strategy'?: string;
  'x-kubernetes-patch-merge-key'?: string;
  'x-kubernetes-list-map-keys'?: string[];
  'x-kubernetes-group-version-kind'?: { group: string; version: string; kind: string }[];
}
type Field = { keys?: string[]; type?: string };

/** The patch merge key comes first: it is the one that a patch must give. */
function keysOf(schema: Schema): string[] | undefined {
  if (!schema['x-kubernetes-patch-strategy']?.includes('merge')) return undefined;
  const key = schema['x-kubernetes-patch-merge-key'];
  return key ? [...new Set([key, ...(schema['x-kubernetes-list-map-keys'] ?? [])])] : [];
}

/** Only the fields that are keyed lists, or lead to one. */
function mergeTypes(definitions: Record<string, Schema>): Record<string, Record<string, Field>> {
  const types: Record<string, Record<string, Field>> = {};
  for (let before = ''; before !== JSON.stringify(types);) {
    before = JSON.stringify(types);
    for (const [name, definition] of Object.entries(definitions)) {
      for (const [field, schema] of Object.entries(definition.properties ?? {})) {
        const target = (schema.items ?? schema).$ref?.split('/').at(-1) ?? '';
        const entry = { keys: keysOf(schema), type: target in types ? target : undefined };
        if (field !== 'status' && (entry.keys || entry.type)) (types[name] ??= {})[field] = entry;
      }
    }
  }
  return types;
}

/** A field's type in the notation that src/policies/checks/schema.ts reads. */
function notation(schema: Schema, definitions: Record<string, Schema>): string {
  const name = schema.$ref?.split('/').at(-1);
  const target = name ? (definitions[name] as Schema) : schema;
  if (name?.endsWith('.Quantity')) return 'quantity';
  if (name && target.properties) return shortName(name);
  if (target.format === 'int-or-string' || target.format === 'byte') return target.format;
  if (target.additionalProperties) return `{}${notation(target.additionalProperties, definitions)}`;
  if (!target.items) return target.type && target.type !== 'object' ? target.type : 'any';
  const keys = target['x-kubernetes-list-type'] === 'set' ? ['='] : (target['x-kubernetes-list-map-keys'] ?? []);
  return `[${keys.join()}]${notation(target.items, definitions)}`;
}

function shortName(name: string): string {
  return name.split('.').slice(-3).join('.');
}

function schemas(definitions: Record<string, Schema>): string {
  const roots: Record<string, string> = {};
  const types = new Map<string, Record<string, string>>();
  const add = (name: string): void => {
    if (types.has(shortName(name)) || !definitions[name]?.properties) return;
    const isRoot = definitions[name]['x-kubernetes-group-version-kind'] !== undefined;
    const fields = Object.entries(definitions[name].properties).map(
      ([field, schema]) => [field, isRoot && field === 'status' ? {} : schema] as const,
    );
    types.set(
      shortName(name),
      Object.fromEntries(fields.map(([field, schema]) => [field, notation(schema, definitions)])),
    );
    for (const [, target] of JSON.stringify(fields).matchAll(/#\/definitions\/([^"]+)/g)) add(target as string);
  };
  for (const [name, schema] of Object.entries(definitions)) {
    const [only, ...others] = schema['x-kubernetes-group-version-kind'] ?? [];
    if (!only || others.length > 0 || only.kind.endsWith('List')) continue;
    roots[`${only.group && `${only.group}/`}${only.version} ${only.kind}`] = shortName(name);
    add(name);
  }
  const rows = [...types.keys()].sort().map((name) => `"${name}":${JSON.stringify(types.get(name))}`);
  return `{"roots":${JSON.stringify(roots, undefined, 1)},\n"types":{\n${rows.join(',\n')}\n}}\n`;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- discovery documents, used once each
function table(definitions: Record<string, Schema>, read: (path: string) => any): string {
  const types = mergeTypes(definitions);
  const typeOf = new Map<string, string>();
  for (const [name, schema] of Object.entries(definitions)) {
    for (const { group, version, kind } of schema['x-kubernetes-group-version-kind'] ?? []) {
      if (name in types) typeOf.set(`${group}/${version}/${kind}`, name);
    }
  }
  const kinds = new Map<string, object>();
  for (const { name: group, versions } of [{ name: '', versions: [{ version: 'v1' }] }, ...read('/apis').groups]) {
    for (const { version } of versions) {
      for (const { name, kind, namespaced, verbs } of read(group ? `/apis/${group}/${version}` : '/api/v1').resources) {
        if (name.includes('/') || kinds.has(`${group}/${kind}`)) continue;
        const transient = !(verbs.includes('list') && verbs.includes('watch')) || undefined;
        const type = typeOf.get(`${group}/${version}/${kind}`);
        kinds.set(`${group}/${kind}`, { group, kind, plural: name, namespaced, transient, type });
      }
    }
  }
  const kindRows = [...kinds.keys()].sort().map((key) => JSON.stringify(kinds.get(key)));
  const typeRows = Object.keys(types)
    .sort()
    .map((name) => `"${name}":${JSON.stringify(types[name])}`);
  const version = read('/version').gitVersion;
  return `{"kubernetes":"${version}",\n"kinds":[\n${kindRows.join(',\n')}\n],\n"types":{\n${typeRows.join(',\n')}\n}}\n`;
}

async function main(): Promise<void> {
  installTools();
  const plane = await startControlPlane(['source']);
  try {
    const read = (path: string) => JSON.parse(plane.servers.source.kubectl(['get', '--raw', path]));
    const { definitions } = read('/openapi/v2');
    writeFileSync('data/kinds.json', table(definitions, read));
    writeFileSync('data/schemas.json', schemas(definitions));
  } finally {
    await plane.stop();
  }
}

void main();
