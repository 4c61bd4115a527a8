import { isIPv6 } from 'node:net';
import { z } from 'zod';
import { clusterName, documented, jsonObject, labels, objectRefShape, text, unitName } from './common.js';

/** `None` is what a headless Service has for an address. */
export const host = z
  .string()
  .refine(
    (value) => isIPv6(value) || (/^\w[\w.-]*$/.test(value) && value !== 'None'),
    'give a host name or an IP address, without brackets or a port',
  );

/** How a Service becomes `{ type, host, port }`. */
export const addressOptions = documented({
  /** The port's name or number. Default: the first port. */
  port: z.union([text, z.int().min(1).max(65535)]).optional(),
  /** Which part of a load balancer's entry wins when it has both. Default: `ip`. */
  prefer: z.enum(['ip', 'hostname']).optional(),
  /** Use the node port while a load balancer is still pending. Default: false. */
  nodePortFallback: z.boolean().optional(),
  /** Accept the address of a ClusterIP Service, which only its own cluster reaches. Default: true. */
  clusterIP: z.boolean().optional(),
  /** The kinds of node address to try, in order. Default: ExternalIP, then InternalIP. */
  nodeAddressTypes: z.array(z.enum(['ExternalDNS', 'ExternalIP', 'InternalDNS', 'InternalIP', 'Hostname'])).optional(),
  /** Of a node's InternalIP addresses, take the last. Default: false, the first. */
  lastInternalIP: z.boolean().optional(),
  /** Use the API server's host where nodes may not be listed. Default: false. */
  apiServerFallback: z.boolean().optional(),
  /** Nodes with any of these labels are passed over. */
  skipNodes: labels.optional(),
  /** Use this host in place of the observed one. */
  fixedHost: host.optional(),
  /** Use this port in place of the observed one. */
  fixedPort: z.int().min(1).max(65535).optional(),
});
export type AddressOptions = z.infer<typeof addressOptions>;

/** With `labels`, the object is found by a list: some aggregated APIs serve several objects under one name. */
export const factObject = z.strictObject({ ...objectRefShape, labels: labels.optional() });

export type FactObject = z.infer<typeof factObject>;

const source = { cluster: clusterName, object: factObject };

/** What `observe` reads. It is plain data, since `observe` does not run the user's program. */
export const factQuery = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('field'), ...source, expression: text, schema: jsonObject.optional() }),
  z.strictObject({ type: z.literal('serviceAddress'), ...source, options: addressOptions }),
  z.strictObject({ type: z.literal('ingressHosts'), ...source }),
  /** `true` once the unit has been seen delivered and ready. It is never observed as false, so it latches. */
  z.strictObject({ type: z.literal('ready'), cluster: clusterName, unit: unitName }),
]);
export type FactQuery = z.infer<typeof factQuery>;

/** A query as one unit asks it. */
export const factDemand = z.strictObject({
  query: factQuery,
  /** The first value seen stays, for the cluster that uses it. */
  pinned: z.boolean().optional(),
  /** The unit is built without it until it is known. */
  optional: z.boolean().optional(),
});
export type FactDemand = z.infer<typeof factDemand>;
