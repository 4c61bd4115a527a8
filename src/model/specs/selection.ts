import { z } from 'zod';
import { termsOf } from '../selector.js';
import { clusterName, documented, labels, labelSelector, text, unitName } from './common.js';

const EXPLICIT = 'write "all" to choose every cluster; otherwise give labels, a label selector or a list of names';

/** `all`, labels that must all match, a Kubernetes label selector, or names. An empty selector is never "all". */
export const clusterSelection = z.union(
  [
    z.literal('all'),
    z.array(clusterName),
    labels.refine((map) => Object.keys(map).length > 0, EXPLICIT),
    labelSelector
      // Rules this branch out, so that a fault in plain labels is reported as that.
      .refine((selector) => 'matchLabels' in selector || 'matchExpressions' in selector, {
        error: EXPLICIT,
        abort: true,
      })
      .refine((selector) => termsOf(selector).length > 0, EXPLICIT),
  ],
  EXPLICIT,
);
export type ClusterSelection = z.infer<typeof clusterSelection>;

/** Chooses objects. Every field that is given must match. */
export const objectSelector = documented({
  /** `""` is the core group. */
  apiGroup: z.string().optional(),
  kind: text.optional(),
  /** Also matches the Namespace of this name. */
  namespace: text.optional(),
  name: text.optional(),
  labels: labels.optional(),
  unit: unitName.optional(),
}).refine(
  ({ labels: wanted = {}, ...rest }) => [...Object.values(rest), ...Object.values(wanted)].some((v) => v !== undefined),
  'give at least one of apiGroup, kind, namespace, name, labels and unit',
);
export type ObjectSelector = z.infer<typeof objectSelector>;
