import { memoize } from '../base/collections.js';
import { getAt, type Json, type JsonObject, type StringMap } from '../base/json.js';

export interface Metadata {
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: StringMap;
  readonly annotations?: StringMap;
  readonly [field: string]: Json | undefined;
}

/** A Kubernetes object as plain data. */
export interface Manifest extends JsonObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
}

/** Names an object on one cluster. */
export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** What makes two objects the same one. The API version is not part of it; `""` is the core group, or no namespace. */
export interface Identity {
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** An identity as a map key: `apps/Deployment/shop/web`, `/Namespace//shop`. */
export type ObjectId = string;

export const API_GROUP = 'fleetc.dev';
export const API_VERSION = `${API_GROUP}/v1`;

export const groupOf = memoize((apiVersion: string) => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))));

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: Manifest): ObjectRef {
  return { apiVersion, kind, ...(namespace && { namespace }), name };
}

export function idOfRef({ apiVersion, kind, namespace = '', name }: ObjectRef): ObjectId {
  return `${groupOf(apiVersion)}/${kind}/${namespace}/${name}`;
}

export function idOf({ apiVersion, kind, metadata: { namespace, name } }: Manifest): ObjectId {
  return idOfRef({ apiVersion, kind, namespace: namespace || '', name });
}

export function parseId(id: ObjectId): Identity {
  const [group = '', kind = '', namespace = '', ...name] = id.split('/');
  return { group, kind, namespace, name: name.join('/') };
}

/** "Deployment shop/web", as messages name an object. */
export function describeRef({ kind, namespace, name }: Pick<ObjectRef, 'kind' | 'namespace' | 'name'>): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function describeObject(manifest: Manifest): string {
  return describeRef(refOf(manifest));
}

export function isKind(object: Pick<ObjectRef, 'apiVersion' | 'kind'>, group: string, kind: string): boolean {
  return object.kind === kind && groupOf(object.apiVersion) === group;
}

export function isNamespace(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return isKind(object, '', 'Namespace');
}

export function isCrd(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return isKind(object, 'apiextensions.k8s.io', 'CustomResourceDefinition');
}

/** Asked for every object of every cluster, so each key is made once. */
const kindKeys = memoize((apiVersion: string) => memoize((kind: string) => `${groupOf(apiVersion)}/${kind}`));

export function kindKey({ apiVersion, kind }: Pick<ObjectRef, 'apiVersion' | 'kind'>): string {
  return kindKeys(apiVersion)(kind);
}

/** The `kindKey` of a CRD's objects. */
export function definedKind(crd: Manifest): string {
  return `${getAt(crd, ['spec', 'group'])}/${getAt(crd, ['spec', 'names', 'kind'])}`;
}

/** Namespaces, CRDs and claims: deleting one destroys data that no manifest brings back. */
export function holdsData(object: Pick<ObjectRef, 'apiVersion' | 'kind'>): boolean {
  return isNamespace(object) || isCrd(object) || isKind(object, '', 'PersistentVolumeClaim');
}

export function withAnnotations(manifest: Manifest, annotations: StringMap): Manifest {
  const { metadata } = manifest;
  return { ...manifest, metadata: { ...metadata, annotations: { ...metadata.annotations, ...annotations } } };
}

/** A copy without these annotations, or `manifest` itself when it has none of them. */
export function withoutAnnotations(manifest: Manifest, keys: readonly string[]): Manifest {
  if (!keys.some((key) => manifest.metadata.annotations?.[key] !== undefined)) return manifest;
  const { annotations = {}, ...metadata } = manifest.metadata;
  const kept = Object.entries(annotations).filter(([key]) => !keys.includes(key));
  return { ...manifest, metadata: kept.length > 0 ? { ...metadata, annotations: Object.fromEntries(kept) } : metadata };
}
