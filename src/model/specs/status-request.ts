import { z } from 'zod';
import { objectRefShape, text } from './common.js';

const column = z.strictObject({ name: text, def: text });

const aggregate = z
  .strictObject({ name: text, type: z.enum(['COUNT', 'SUM', 'AVG', 'MIN', 'MAX']), subject: text.nullish() })
  .refine(({ type, subject }) => type === 'COUNT' || subject, 'give a subject')
  .refine(({ type, subject }) => type !== 'COUNT' || !subject, 'remove the subject, since COUNT counts clusters');
export type Aggregate = z.infer<typeof aggregate>;

/** KubeStellar's StatusCollector. */
export const statusCollectorSpec = z
  .strictObject({
    filter: text.nullish(),
    select: z.array(column).nullish(),
    groupBy: z.array(column).nullish(),
    combinedFields: z.array(aggregate).nullish(),
    limit: z.int().min(0).nullish(),
  })
  .refine(({ select, combinedFields }) => !select?.length || !combinedFields?.length, 'give select or combinedFields')
  .refine(
    ({ groupBy, combinedFields }) => !groupBy?.length || combinedFields?.length,
    'give combinedFields with groupBy',
  );
export type StatusCollectorSpec = z.infer<typeof statusCollectorSpec>;

/** What a collector's expressions see. */
export const COLLECTOR_VARIABLES = ['inventory', 'obj', 'returned', 'propagation'];

/** What one BindingPolicy wants `fleetc status` to report of one object. */
export const statusRequest = z.strictObject({
  policy: text,
  object: z.strictObject(objectRefShape),
  collectors: z.record(text, statusCollectorSpec).optional(),
  /** The object's own status: that of its one cluster, or with `merged` also that of several. */
  reportedState: z.enum(['singleton', 'merged']).optional(),
});
export type StatusRequest = z.infer<typeof statusRequest>;
