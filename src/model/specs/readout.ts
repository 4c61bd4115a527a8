import { z } from 'zod';
import { documented, labels, objectRefShape, text } from './common.js';

/** A live value for people to read. Unlike a fact it is never stored, and nothing is built from it. */
const readout = documented({
  ...objectRefShape,
  /** CEL sees this object as `object`. Without a name it sees a list, `objects`, from `namespace` or from all. */
  name: text.optional(),
  /** Narrows the list. */
  labels: labels.optional(),
  expression: text,
})
  .refine(({ kind }) => kind.toLowerCase() !== 'secret', 'a Secret cannot be shown; show another object')
  .refine(({ name, labels: wanted }) => !name || !wanted, 'give name or labels, not both');
export type Readout = z.infer<typeof readout>;

export const readouts = z.record(z.string().regex(/^[a-zA-Z][\w-]*$/, 'name it with one word'), readout);

export function variableOf({ name }: Readout): 'object' | 'objects' {
  return name === undefined ? 'objects' : 'object';
}
