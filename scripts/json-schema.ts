// The JSON Schema of our YAML kinds, for editors. `npx tsx scripts/json-schema.ts` writes schemas/fleetc.json.
import { writeFileSync } from 'node:fs';
import { z } from 'zod';
import { OWN_KINDS, ownMetadata } from '../src/load/yaml-kinds.js';
import { API_VERSION } from '../src/model/manifest.js';
import { secretReferenceSpec } from '../src/model/specs/secret-reference.js';

export function jsonSchema(): string {
  const document = (kind: string, metadata: z.ZodType, spec: z.ZodType): z.ZodType =>
    z.strictObject({ apiVersion: z.literal(API_VERSION), kind: z.literal(kind), metadata, spec: spec.optional() });
  const kinds = z.discriminatedUnion('kind', [
    document('SecretReference', ownMetadata.extend({ namespace: z.string().optional() }), secretReferenceSpec),
    ...Object.entries(OWN_KINDS).map(([kind, { spec }]) => document(kind, ownMetadata, spec)),
  ] as never);
  const { $schema, definitions, ...ours } = z.toJSONSchema(kinds, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
  });
  // Files mix our kinds with workload, which this schema leaves alone.
  const isOurs = { type: 'object', properties: { apiVersion: { const: API_VERSION } }, required: ['apiVersion'] };
  return `${JSON.stringify({ $schema, title: API_VERSION, if: isOurs, then: ours, definitions }, undefined, 1)}\n`;
}

if (process.argv[1] === __filename) writeFileSync('schemas/fleetc.json', jsonSchema());
