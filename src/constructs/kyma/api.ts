import { z } from 'zod';
import type { KubernetesObject } from '../core.js';

export const GROUP = 'operator.kyma-project.io';
export const API_VERSION = `${GROUP}/v1beta2`;
export const CONTROL_PLANE_NAMESPACE = 'kcp-system';
export const RUNTIME_NAMESPACE = 'kyma-system';

export type StringMap = Readonly<Record<string, string>>;

/** What differs between versions of lifecycle-manager. The labels of one conflict with the other's. */
export interface Profile {
  /** The kinds that a runtime gets, by plural. */
  readonly kinds: StringMap;
  readonly namespaceLabels: StringMap;
  /** On the runtime's CRDs and catalogue. */
  readonly copyLabels: StringMap;
  readonly kymaLabels: StringMap;
  /** Labels that the runtime's Kyma takes from the control plane's. */
  readonly inheritedLabels: readonly string[];
  readonly ownedBy: string;
}

const MANAGED_BY = `${GROUP}/managed-by`;
const WATCHED_BY = `${GROUP}/watched-by`;
const GUARDED = { 'istio-injection': 'enabled', 'namespaces.warden.kyma-project.io/validate': 'enabled' };
const KINDS = { kymas: 'Kyma', moduletemplates: 'ModuleTemplate' };

export const RUNTIME_ID = 'kyma-project.io/runtime-id';

export const PROFILES = {
  current: {
    kinds: { ...KINDS, modulereleasemetas: 'ModuleReleaseMeta' },
    namespaceLabels: { [MANAGED_BY]: 'kyma', ...GUARDED },
    copyLabels: { [MANAGED_BY]: 'kyma' },
    kymaLabels: { [WATCHED_BY]: 'kyma', [MANAGED_BY]: 'kyma' },
    inheritedLabels: [RUNTIME_ID, 'kyma-project.io/global-account-id', 'kyma-project.io/subaccount-id'],
    ownedBy: `deprecated-${GROUP}/owned-by`,
  },
  '2024-05': {
    kinds: KINDS,
    namespaceLabels: { [MANAGED_BY]: 'lifecycle-manager', ...GUARDED },
    copyLabels: {},
    kymaLabels: { [WATCHED_BY]: 'lifecycle-manager' },
    inheritedLabels: [],
    ownedBy: `${GROUP}/owned-by`,
  },
} satisfies Record<string, Profile>;
export type ProfileName = keyof typeof PROFILES;

export const channelName = z
  .string()
  .regex(/^[a-z]{3,32}$/, 'use 3 to 32 lower-case letters')
  .refine((name) => name !== 'none', 'name a channel: lifecycle-manager refuses "none"');

export function labelsOf({ metadata }: Pick<KubernetesObject, 'metadata'>): StringMap {
  return (metadata.labels ?? {}) as StringMap;
}

/** The value of a switch label, if it is there. */
export function switchOf(labels: StringMap, name: 'beta' | 'internal' | 'sync'): boolean | undefined {
  const value = labels[`${GROUP}/${name}`];
  return value === undefined ? undefined : value.toLowerCase() === 'true';
}

export function namespaceObject(name: string, labels?: StringMap): KubernetesObject {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

/** A runtime gets a CRD's name and spec. The conversion webhook runs on the control plane, out of its reach. */
export function runtimeCrd(
  { apiVersion, kind, metadata, spec }: KubernetesObject,
  labels: StringMap,
): KubernetesObject {
  const copy = { name: metadata.name, labels: Object.keys(labels).length > 0 ? labels : undefined };
  return { apiVersion, kind, metadata: copy, spec: { ...(spec as object), conversion: { strategy: 'None' } } };
}
