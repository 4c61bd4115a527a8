import type { KubernetesObject } from '../../src/index.js';

export const GROUP = 'operator.kyma-project.io';
export const API = `${GROUP}/v1beta2`;

export function meta(name: string, channels?: Record<string, string>, spec: object = {}): KubernetesObject {
  const listed = channels && Object.entries(channels).map(([channel, version]) => ({ channel, version }));
  const body = { moduleName: name, ocmComponentName: `kyma-project.io/module/${name}`, channels: listed, ...spec };
  return { apiVersion: API, kind: 'ModuleReleaseMeta', metadata: { name }, spec: body };
}

export function template(moduleName: string, version: string, labels?: object, spec: object = {}): KubernetesObject {
  const metadata = { name: `${moduleName}-${version}`, labels };
  return { apiVersion: API, kind: 'ModuleTemplate', metadata, spec: { moduleName, version, descriptor: {}, ...spec } };
}

export const CATALOG = [
  meta('istio', { regular: '1.0.0', fast: '1.0.0' }),
  template('istio', '1.0.0'),
  meta('keda', { regular: '1.2.0', fast: '1.3.0' }),
  template('keda', '1.2.0'),
  template('keda', '1.3.0', { [`${GROUP}/beta`]: 'True' }),
  meta('audit', { regular: '0.1.0' }),
  template('audit', '0.1.0', { [`${GROUP}/internal`]: 'true' }),
  meta('warden', undefined, { mandatory: { version: '2.0.0' } }),
  template('warden', '2.0.0', undefined, { mandatory: true }),
];
