import { parseAllDocuments } from 'yaml';
import { Cluster, Fleet, type ClusterProps, type FleetProps, type KubernetesObject } from '../../src/index.js';
import { tempFolder } from '../support/project.js';

export const REPOSITORY = { url: 'https://git.example.com/team/fleet.git' };

/** A fleet named `demo` with the cluster `one`. */
export function fleetWith(cluster: ClusterProps, props: FleetProps = {}) {
  const fleet = new Fleet({ name: 'demo', directory: tempFolder(), repository: REPOSITORY, ...props });
  new Cluster(fleet, 'one', cluster);
  return fleet;
}

export function configMap(name: string, annotations?: Record<string, string>): KubernetesObject {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default', annotations }, data: { name } };
}

export function namespace(name: string, annotations?: Record<string, string>): KubernetesObject {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations } };
}

export function deployment(name: string, annotations?: Record<string, string>): KubernetesObject {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: `example.com/${name}:1` }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: 'default', annotations },
    spec: { replicas: 2, selector: { matchLabels: labels }, template },
  };
}

export function gateOn({ apiVersion, kind, metadata }: KubernetesObject, expression: string, failure?: string) {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name, expression, failure };
}

export function documents(text: string | undefined): any[] {
  if (text === undefined) throw new Error('no such file');
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}
