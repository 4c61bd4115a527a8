import { z } from 'zod';
import { labelSelector, stringMap } from './common.js';

const strings = z.array(z.string()).nullish();

/** Upstream stores an object selector whatever its syntax, and an invalid one then matches nothing. */
const uncheckedSelector = z.strictObject({
  matchLabels: stringMap.nullish(),
  matchExpressions: z.array(z.strictObject({ key: z.string(), operator: z.string(), values: strings })).nullish(),
});

const tests = {
  apiGroup: z.string().nullish(),
  resources: strings,
  namespaces: strings,
  objectNames: strings,
  objectSelectors: z.array(uncheckedSelector).nullish(),
  namespaceSelectors: z.array(uncheckedSelector).nullish(),
};
const TESTS = Object.keys(tests) as (keyof typeof tests)[];

const clause = z
  .strictObject({
    ...tests,
    createOnly: z.boolean().nullish(),
    wantSingletonReportedState: z.boolean().nullish(),
    wantMultiWECReportedState: z.boolean().nullish(),
    statusCollectors: strings,
  })
  .refine((value) => TESTS.some((test) => (value[test] ?? null) !== null), `give at least one of: ${TESTS.join(', ')}`);
export type DownsyncClause = z.infer<typeof clause>;

export const bindingPolicySpec = z.strictObject({
  clusterSelectors: z.array(labelSelector).nullish(),
  downsync: z.array(clause).nullish(),
});
export type BindingPolicySpec = z.infer<typeof bindingPolicySpec>;

export const customTransformSpec = z.strictObject({ apiGroup: z.string(), resource: z.string(), remove: strings });
export type CustomTransformSpec = z.infer<typeof customTransformSpec>;
