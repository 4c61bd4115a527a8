// Writes data/kinds.json from a real API server: `npx tsx scripts/generate-kinds.ts`.
import { writeFileSync } from 'node:fs';
import { startControlPlane, type ApiServer } from './control-plane.js';
import { installTools } from './tools.js';

interface Schema {
  $ref?: string;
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

function table(server: ApiServer): string {
  const read = (path: string) => JSON.parse(server.kubectl(['get', '--raw', path]));
  const definitions: Record<string, Schema> = read('/openapi/v2').definitions;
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
    writeFileSync('data/kinds.json', table(plane.servers.source));
  } finally {
    await plane.stop();
  }
}

void main();
