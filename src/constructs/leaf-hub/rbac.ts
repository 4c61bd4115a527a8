import type { KubernetesObject } from '../core.js';
import { RBAC } from './names.js';

export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
}

export function rule(group: string, resources: readonly string[], verbs: readonly string[]): Rule {
  return { apiGroups: [group], resources, verbs };
}

/** A ClusterRole, and its binding to a ServiceAccount. */
export function grant(
  names: { readonly role: string; readonly binding: string },
  account: { readonly namespace: string; readonly name: string },
  rules: readonly Rule[],
): KubernetesObject[] {
  return [
    { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name: names.role }, rules },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name: names.binding },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: names.role },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    },
  ];
}
