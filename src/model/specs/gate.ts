import { z } from 'zod';
import { documented, objectRefShape, text } from './common.js';

/** A condition on a live object, which CEL sees as `object`. The object need not be one that the unit delivers. */
export const gate = documented({
  ...objectRefShape,
  /** True once the object is ready. An evaluation error, such as a missing field, means "not yet". */
  expression: text,
  /** True when waiting is pointless. Default: only the timeout ends the wait. */
  failure: text.optional(),
});
export type Gate = z.infer<typeof gate>;
