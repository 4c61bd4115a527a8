import { z } from 'zod';
import { labelRequirement, labelSelector, text } from './common.js';

// OCM's kinds, with the fields of its CRDs.

/** A Placement's name, with its namespace in front where the name alone is ambiguous. */
export const placementRef = z.string().regex(/^([^/]+\/)?[^/]+$/, 'write NAME or NAMESPACE/NAME');

export const placementRefs = z.union(
  [placementRef, z.array(placementRef).min(1, 'name at least one Placement')],
  "write a Placement's name, or a list of names",
);

const claimSelector = z.strictObject({ matchExpressions: z.array(labelRequirement).nullish() });

const groupSelector = z.strictObject({
  labelSelector: labelSelector.nullish(),
  claimSelector: claimSelector.nullish(),
});
export type GroupSelector = z.infer<typeof groupSelector>;

const predicate = z.strictObject({
  requiredClusterSelector: groupSelector
    .extend({ celSelector: z.strictObject({ celExpressions: z.array(text).nullish() }).nullish() })
    .nullish(),
});

const toleration = z
  .strictObject({
    key: z.string().optional(),
    operator: z.enum(['Equal', 'Exists']).optional(),
    value: z.string().optional(),
    effect: z.enum(['NoSelect', 'PreferNoSelect', 'NoSelectIfNew']).optional(),
    tolerationSeconds: z.int().nullish(),
  })
  .refine(({ key, operator }) => key || operator === 'Exists', 'give a key, or operator: Exists for every taint')
  .refine(({ value, operator }) => !value || operator !== 'Exists', 'give no value with operator: Exists');
export type Toleration = z.infer<typeof toleration>;

const prioritizer = z.strictObject({
  scoreCoordinate: z.strictObject({
    type: z.enum(['BuiltIn', 'AddOn']).optional(),
    builtIn: z.enum(['Steady', 'Balance', 'ResourceAllocatableCPU', 'ResourceAllocatableMemory']).optional(),
    addOn: z.strictObject({ resourceName: text, scoreName: text }).optional(),
  }),
  weight: z.int().min(-10).max(10).optional(),
});

const GROUP_SIZE = 'write a number from 1, or a percentage such as 25%';
const groupStrategy = z.strictObject({
  clustersPerDecisionGroup: z
    .union([z.int().min(1, GROUP_SIZE), z.string().regex(/^((100|[1-9]\d?)%|[1-9]\d*)$/, GROUP_SIZE)], GROUP_SIZE)
    .optional(),
  decisionGroups: z.array(z.strictObject({ groupName: text, groupClusterSelector: groupSelector })).nullish(),
});

export const placementSpec = z.strictObject({
  clusterSets: z.array(text).nullish(),
  numberOfClusters: z.int().min(0).nullish(),
  predicates: z.array(predicate).nullish(),
  tolerations: z.array(toleration).nullish(),
  prioritizerPolicy: z
    .strictObject({
      mode: z.enum(['Additive', 'Exact', '']).optional(),
      configurations: z.array(prioritizer).nullish(),
    })
    .nullish(),
  decisionStrategy: z.strictObject({ groupStrategy: groupStrategy.nullish() }).nullish(),
  spreadPolicy: z.strictObject({ spreadConstraints: z.array(z.unknown()).nullish() }).nullish(),
  sortBy: z.enum(['ClusterName', 'Score']).optional(),
  scoreRateLimit: text.optional(),
});

export type PlacementSpec = z.infer<typeof placementSpec> & {
  /** Its annotation turns the scheduler off, so that earlier decisions stand. */
  readonly frozen: boolean;
};

export const clusterSetSpec = z.strictObject({
  clusterSelector: z
    .strictObject({
      selectorType: z.enum(['ExclusiveClusterSetLabel', 'LabelSelector']).optional(),
      labelSelector: labelSelector.nullish(),
    })
    .nullish(),
  managedNamespaces: z.array(z.unknown()).nullish(),
});
export type ClusterSetSpec = z.infer<typeof clusterSetSpec>;

export const clusterSetBindingSpec = z.strictObject({ clusterSet: text });

/** What scheduling reads of a ManagedCluster, beside its labels. */
export const schedulable = z.looseObject({
  spec: z
    .looseObject({
      taints: z
        .array(
          z.looseObject({
            key: text,
            value: z.string().optional(),
            effect: z.enum(['NoSelect', 'PreferNoSelect', 'NoSelectIfNew']),
          }),
        )
        .nullish(),
    })
    .nullish(),
  status: z
    .looseObject({ clusterClaims: z.array(z.looseObject({ name: text, value: z.string() })).nullish() })
    .nullish(),
});
export type Schedulable = z.infer<typeof schedulable>;

export const OCM_CLUSTER_GROUP = 'cluster.open-cluster-management.io';

/** OCM's scheduling objects. Placements and set bindings are named `NAMESPACE/NAME`. */
export type SchedulingSpec =
  | { readonly kind: 'Placement'; readonly placement: PlacementSpec }
  | { readonly kind: 'ManagedClusterSet'; readonly set: ClusterSetSpec }
  | { readonly kind: 'ManagedClusterSetBinding' }
  | { readonly kind: 'PlacementDecision'; readonly placement: string; readonly clusters: readonly string[] };
