import { isCrd, isNamespace, type ObjectRef } from './manifest.js';

const FIRST = [
  ['Namespace'],
  ['CustomResourceDefinition'],
  ['PriorityClass', 'StorageClass', 'RuntimeClass', 'IngressClass', 'PersistentVolume'],
  ['ResourceQuota', 'LimitRange', 'NetworkPolicy'],
  ['ServiceAccount'],
  ['ClusterRole', 'Role'],
  ['ClusterRoleBinding', 'RoleBinding'],
  ['Secret', 'SecretReference', 'ExternalSecret', 'ConfigMap', 'PersistentVolumeClaim'],
  ['Service'],
];

// These intercept requests, so they must not be in place before what serves them.
const LAST = [
  'APIService',
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
  'ValidatingAdmissionPolicyBinding',
  'MutatingAdmissionPolicyBinding',
];

const RANKS = new Map([
  ...FIRST.flatMap((kinds, rank) => kinds.map((kind) => [kind, rank] as const)),
  ...LAST.map((kind) => [kind, FIRST.length + 1] as const),
]);

/** Within a unit, lower ranks are applied first and pruned last. */
export function applyRank(kind: string): number {
  return RANKS.get(kind) ?? FIRST.length;
}

/** Whether other objects cannot even be created until this one is there. */
export function isFoundation(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return isNamespace(object) || isCrd(object);
}
