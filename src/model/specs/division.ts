import { z } from 'zod';
import { documented, text } from './common.js';
import { clusterSelection, objectSelector } from './selection.js';

const MOST = 1_000_000;

export const weight = z.int().min(0).max(MOST);

export const divisionSpec = documented({
  /** The workload whose replicas are divided. */
  target: objectSelector,
  /** The total over all clusters. */
  replicas: z.int().min(0).max(MOST),
  /** Default: every cluster that has the target. */
  clusters: clusterSelection.optional(),
  /** Each cluster has the weight of the first entry that selects it. Default: all weigh the same. */
  weights: z.array(z.strictObject({ clusters: clusterSelection, weight })).optional(),
  /** Instead of `weights`: the property, annotation or label that holds each cluster's weight. */
  weightFrom: text.optional(),
}).refine(({ weights, weightFrom }) => !weights || !weightFrom, {
  path: ['weightFrom'],
  error: 'give weights or weightFrom, not both',
});
export type DivisionSpec = z.infer<typeof divisionSpec>;
