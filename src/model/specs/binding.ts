import { z } from 'zod';
import { documented, labelKey, unitName } from './common.js';
import { placementRefs } from './placement.js';
import { clusterSelection, objectSelector, type ClusterSelection } from './selection.js';

const pick = documented({
  count: z.int().min(1, 'pick at least 1 cluster'),
  /** A label, such as `region`, over whose values the picks are spread as evenly as they can be. Default: none. */
  spreadBy: labelKey.optional(),
});
export type PickSpec = z.infer<typeof pick>;

export const bindingSpec = documented({
  clusters: clusterSelection.optional(),
  /** Instead of `clusters`: those that an OCM Placement, or any of several, decides on. */
  placement: placementRefs.optional(),
  /** Only so many of the clusters. The lock keeps the choice. Default: all of them. */
  pick: pick.optional(),
  /** Whole units. */
  units: z.array(unitName).optional(),
  /** YAML objects that match any of these. Each stays in its own unit. */
  objects: z.array(objectSelector).optional(),
  /** Matching nothing is no error. Default: it is one. */
  optional: z.boolean().optional(),
})
  .refine(({ clusters, placement }) => (clusters === undefined) !== (placement === undefined), {
    path: ['clusters'],
    error: 'give either clusters ("all", labels, a label selector or a list of names) or placement',
  })
  .refine(
    ({ units = [], objects = [] }) => units.length + objects.length > 0,
    'list what it delivers in units or objects',
  );
export type BindingSpec = z.infer<typeof bindingSpec>;

/** A binding whose placement and pick have been decided. */
export type PlainBinding = Omit<BindingSpec, 'placement' | 'pick'> & { readonly clusters: ClusterSelection };
