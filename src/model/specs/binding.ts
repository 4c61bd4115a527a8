import { z } from 'zod';
import { unitName } from './common.js';
import { clusterSelection, objectSelector } from './selection.js';

export const bindingSpec = z
  .strictObject({
    clusters: clusterSelection,
    /** Whole units. */
    units: z.array(unitName).optional(),
    /** YAML objects that match any of these. Each stays in its own unit. */
    objects: z.array(objectSelector).optional(),
    /** Matching nothing is no error. */
    optional: z.boolean().optional(),
  })
  .refine(
    ({ units = [], objects = [] }) => units.length + objects.length > 0,
    'list what it delivers in units or objects',
  );
export type BindingSpec = z.infer<typeof bindingSpec>;
