import { z } from 'zod';
import { clusterName, dnsLabel, jsonObject, text } from './common.js';
import { addressOptions, factObject } from './fact.js';

const named = { namespace: dnsLabel, name: text };

/** A fact as a YAML unit asks for it. */
export const needSpec = z
  .strictObject({
    /** Where it is observed. Default: the cluster that gets the unit. */
    cluster: clusterName.optional(),
    optional: z.boolean().optional(),
    pinned: z.boolean().optional(),
    /** A CEL expression over `object`; `schema` is the JSON Schema of its value. */
    field: factObject.extend({ expression: text, schema: jsonObject.optional() }).optional(),
    serviceAddress: addressOptions.extend(named).optional(),
    ingressHosts: z.strictObject(named).optional(),
  })
  .refine(
    (need) => [need.field, need.serviceAddress, need.ingressHosts].filter(Boolean).length === 1,
    'give exactly one of field, serviceAddress and ingressHosts',
  );
export type NeedSpec = z.infer<typeof needSpec>;
