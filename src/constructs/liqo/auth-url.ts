import { z } from 'zod';
import { Fact, type ClusterRef } from '../core.js';
import { port } from './values.js';

/** Either part stands in for what the auth Service would give. */
export interface AuthOverrides {
  readonly address?: string;
  readonly port?: number;
}

const configured = z.strictObject({
  address: z.string(),
  port: z.string().refine((text) => text === '' || port.safeParse(Number(text)).success, 'give a port number'),
});

/** The overrides in a cluster's ClusterConfig, below those that are declared. */
export function configuredOverrides(cluster: ClusterRef, declared: AuthOverrides): Fact<AuthOverrides> {
  if (declared.address && declared.port) return Fact.known(declared);
  const part = (field: string): string => `object.spec.discoveryConfig.?${field}.orValue("")`;
  return Fact.field(cluster, {
    ...{ apiVersion: 'config.liqo.io/v1alpha1', kind: 'ClusterConfig', name: 'liqo-configuration' },
    expression: `{"address": ${part('authServiceAddress')}, "port": ${part('authServicePort')}}`,
    type: configured,
  }).map((seen) => ({
    address: declared.address ?? (seen.address || undefined),
    port: declared.port ?? (Number(seen.port) || undefined),
  }));
}

/** The URL that Liqo gives its own auth Service. With both overrides, the Service is not read. */
export function authUrl(cluster: ClusterRef, namespace: string, { address, port }: AuthOverrides): Fact<string> {
  if (address && port) return Fact.known(`https://${address.includes(':') ? `[${address}]` : address}:${port}`);
  return Fact.serviceAddress(cluster, {
    ...{ namespace, name: 'liqo-auth', fixedHost: address, fixedPort: port, prefer: 'hostname', clusterIP: false },
    nodeAddressTypes: ['ExternalDNS', 'ExternalIP', 'InternalDNS', 'InternalIP', 'Hostname'],
    skipNodes: { 'liqo.io/type': 'virtual-node' },
  }).map(({ authority }) => `https://${authority}`);
}
