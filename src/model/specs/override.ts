import { z } from 'zod';
import { documented, json, jsonObject, labelKey, labelValue, text } from './common.js';
import { clusterSelection, objectSelector } from './selection.js';

const pointer = z.string().regex(/^\//, 'write a JSON pointer such as /spec/replicas');

const patchOperation = z.discriminatedUnion('op', [
  z.strictObject({ op: z.enum(['add', 'replace', 'test']), path: pointer, value: json }),
  z.strictObject({ op: z.literal('remove'), path: pointer }),
  z.strictObject({ op: z.enum(['move', 'copy']), path: pointer, from: pointer }),
]);
export type PatchOperation = z.infer<typeof patchOperation>;

const imageChange = z.union(
  [
    z.string().regex(/[:@][^/]+$/, 'add a tag or a digest, as in shop/web:1.5.0'),
    z
      .strictObject({ name: text, newName: text.optional(), tag: text.optional(), digest: text.optional() })
      .refine(({ newName, tag, digest }) => newName ?? tag ?? digest, 'give newName, tag or digest'),
  ],
  'write an image such as shop/web:1.5.0, or { name, newName, tag, digest }',
);
export type ImageChange = z.infer<typeof imageChange>;

/** The changes, in the order they are made. */
export const patchShape = {
  /** A strategic merge patch. */
  merge: jsonObject.optional(),
  /** A JSON patch. */
  jsonPatch: z.array(patchOperation).optional(),
  /** Changes every container that runs an image of this name. */
  image: imageChange.optional(),
  /** `spec.replicas` of the targets that scale. */
  replicas: z.int().min(0).optional(),
  /** On the object itself, never on selectors or pod templates. `null` removes one. */
  labels: z.record(labelKey, z.union([labelValue, z.string().includes('{{'), z.null()])).optional(),
  /** `null` removes one. */
  annotations: z.record(labelKey, z.string().nullable()).optional(),
};
export type Patch = z.infer<z.ZodObject<typeof patchShape>>;

const changeShape = {
  /** The objects to change. It may be left out with `image` alone, which then applies wherever the image runs. */
  target: objectSelector.optional(),
  /** Strings in the changes are Go templates over the cluster's properties. Default: false. */
  expandTemplates: z.boolean().optional(),
  /** Matching nothing is no error. Default: it is one. */
  optional: z.boolean().optional(),
  ...patchShape,
};

const CHANGES = Object.keys(patchShape) as (keyof Patch)[];

function complete<T extends z.ZodType<Patch & { target?: unknown }>>(schema: T): T {
  return schema
    .refine((spec) => CHANGES.some((key) => spec[key] !== undefined), `give at least one of: ${CHANGES.join(', ')}`)
    .refine((spec) => spec.target ?? CHANGES.every((key) => key === 'image' || spec[key] === undefined), {
      path: ['target'],
      error: 'choose the objects, as in target: { kind: Deployment, name: web }',
    });
}

export const overrideSpec = complete(
  documented({
    clusters: clusterSelection,
    /** Overrides apply by rising priority, then by name, so the highest has the last word. Default: 0. */
    priority: z.int().optional(),
    ...changeShape,
  }),
);
export type OverrideSpec = z.infer<typeof overrideSpec>;

/** An override whose clusters and turn a rollout decides. */
export const overrideChange = complete(documented(changeShape));
export type OverrideChange = z.infer<typeof overrideChange>;
