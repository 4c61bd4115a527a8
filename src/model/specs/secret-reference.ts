import { z } from 'zod';
import { API_VERSION, type Manifest, type ObjectRef } from '../manifest.js';
import { clusterName, dnsLabel, labels, stringMap, text } from './common.js';

const KEY_RULE = 'name the value with letters, digits, "-", "_" and ".", not starting with "."';
const keyName = z.string().regex(/^[\w-][\w.-]{0,252}$/, KEY_RULE);
const dataKey = z.string().regex(/^[\w.-]{1,253}$/, 'use letters, digits, "-", "_" and "."');

/** `decode`: the stored text is base64 and the Secret holds its bytes. `encode`: the Secret holds base64 text. */
const base64 = z.enum(['decode', 'encode']).optional();

/** Names one secret value. Where names are looked up is the operator's choice, never the tree's. */
export const secretSource = z.union(
  [
    z.strictObject({ key: keyName, base64 }),
    z.strictObject({
      secret: z.strictObject({ cluster: clusterName, namespace: dnsLabel, name: text, key: dataKey }),
      base64,
    }),
  ],
  'write { key: NAME } or { secret: { cluster, namespace, name, key } }, never the value itself',
);
export type SecretSource = z.infer<typeof secretSource>;

/** The key that `registry` fills. */
export const REGISTRY_KEY = '.dockerconfigjson';

export const secretReferenceShape = {
  /** Default: `Opaque`, or `kubernetes.io/dockerconfigjson` with `registry`. */
  type: text.optional(),
  data: z.record(dataKey, secretSource).optional(),
  /** Builds `.dockerconfigjson`. */
  registry: z.strictObject({ server: text, username: secretSource, password: secretSource }).optional(),
  /** Someone else puts the Secret there: fleetc neither writes nor prunes it. */
  existing: z.boolean().optional(),
};

/** A Secret without its values, as the index stores it. */
export const secretReference = z.strictObject({
  namespace: dnsLabel,
  name: text,
  labels: labels.optional(),
  annotations: stringMap.optional(),
  ...secretReferenceShape,
});
export type SecretReference = z.infer<typeof secretReference>;

export function isSecretReference({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): boolean {
  return kind === 'SecretReference' && apiVersion === API_VERSION;
}

export function secretRefOf({ namespace, name }: SecretReference): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name };
}

export function secretTypeOf({ type, registry }: SecretReference): string {
  return type ?? (registry ? 'kubernetes.io/dockerconfigjson' : 'Opaque');
}
