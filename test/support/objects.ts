import { kind } from './fleet.js';

export function cluster(name: string, labels?: object, spec?: object) {
  return kind('Cluster', { name, labels }, spec);
}

export function bindAll(...units: string[]) {
  return kind('Binding', 'all', { clusters: 'all', units });
}

export function namespace(name: string, metadata = {}) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, ...metadata } };
}

export function configMap(name: string, data: object = {}, metadata = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default', ...metadata }, data };
}

export function deployment(
  name: string,
  containers: object[] = [{ name: 'main', image: 'shop/web:1.0' }],
  metadata = {},
) {
  const labels = { app: name };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, namespace: 'default', ...metadata }, spec };
}

export function crd(
  name: string,
  plural: string,
  spec: object = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  scope = 'Namespaced',
) {
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties: { spec } } } },
  ];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.example.com` },
    spec: { group: 'example.com', scope, names: { kind: name, plural }, versions },
  };
}
