import { z } from 'zod';
import { SecretReference, type ClusterRef, type Clusters, type ClusterView, type SecretSource } from '../core.js';
import type { Retirement } from './placements.js';
import { canonicalQuantity } from './quantity.js';
import { cidr, dnsLabel, host, port, retirement, wireGuardKey } from './values.js';

/** What is known of one cluster. Whatever is left out, but for the ID, is observed. */
export interface LiqoClusterSettings {
  /**
   * The Helm value `discovery.config.clusterID`.
   * @default the cluster's name
   */
  readonly id?: string;
  /**
   * Where its Liqo is installed.
   * @default the construct's `namespace`
   */
  readonly namespace?: string;
  /** The networks of its pods. */
  readonly podCidrs?: readonly string[];
  /** The network that its Liqo was given for addresses outside the cluster. */
  readonly externalCidr?: string;
  /**
   * The public half of the cluster's WireGuard key, as `wg pubkey` prints it.
   * @default Liqo makes a key for each gateway
   */
  readonly publicKey?: string;
  /**
   * Where both halves are looked up, as `wg` prints them. It goes with `publicKey`.
   * @default the keys `liqo-<cluster>-private-key` and `liqo-<cluster>-public-key`
   */
  readonly keyPair?: { readonly privateKey: SecretSource; readonly publicKey: SecretSource };
  /** How a peer reaches the gateway server that this cluster runs for it. `false` if none can, as behind NAT. */
  readonly gateway?: false | GatewaySettings | ((peer: ClusterView) => GatewaySettings);
}

export interface GatewaySettings {
  /** @default "LoadBalancer" */
  readonly serviceType?: 'LoadBalancer' | 'NodePort' | 'ClusterIP';
  /** @default 51840 */
  readonly port?: number;
  readonly nodePort?: number;
  readonly loadBalancerIP?: string;
  /** Needs Liqo v1.2.0. */
  readonly serviceAnnotations?: Readonly<Record<string, string>>;
  /**
   * What the peer dials.
   * @default `loadBalancerIP`, else observed
   */
  readonly address?: string;
  /**
   * The port that the peer dials, where NAT changes it.
   * @default the Service's
   */
  readonly addressPort?: number;
}

export interface LiqoPeeringOptions {
  /**
   * What the consumer asks for, such as `{ cpu: 4, memory: '8Gi', pods: 110 }`.
   * @default the provider's defaults
   */
  readonly resources?: Readonly<Record<string, string | number>>;
  /**
   * Names the ResourceSlice, and so the virtual node.
   * @default the provider's ID
   */
  readonly sliceName?: string;
  /**
   * The consumer's kubeconfig for the provider.
   * @default the key `liqo-<consumer>-to-<provider>-kubeconfig`
   */
  readonly kubeconfig?: SecretSource;
  /**
   * Who that kubeconfig logs in as.
   * @default the consumer's ID
   */
  readonly user?: string;
  /** The provider accepts no new slices from the consumer. */
  readonly cordoned?: boolean;
  /**
   * The tunnel, which both directions share. `false` if pods need not reach each other, or already can.
   * @default the server that the lock has, else the first provider with a gateway; an MTU of 1340
   */
  readonly network?: false | { readonly server?: ClusterRef; readonly mtu?: number };
  /** Unpeers, or stops managing the peering. */
  readonly retire?: Retirement;
}

export interface LiqoOffloadingProps {
  /** The consumers whose namespace is offloaded. */
  readonly from: Clusters;
  /** @default every provider of each consumer */
  readonly to?: Clusters;
  /**
   * The namespace's name on the providers. It cannot be changed later.
   * @default `<namespace>-<consumer's ID>`
   */
  readonly remoteName?: string;
  /**
   * Where its pods may run.
   * @default "LocalAndRemote"
   */
  readonly pods?: 'LocalAndRemote' | 'Local' | 'Remote';
  /** Ends the offloading, which deletes the namespace on the providers, or stops managing it. */
  readonly retire?: Retirement;
}

export const gatewaySettings = z
  .strictObject({
    serviceType: z.enum(['LoadBalancer', 'NodePort', 'ClusterIP']).optional(),
    port: port.optional(),
    nodePort: port.optional(),
    loadBalancerIP: z.union([z.ipv4(), z.ipv6()], 'give an IP address').optional(),
    serviceAnnotations: z.record(z.string(), z.string()).optional(),
    address: host.optional(),
    addressPort: port.optional(),
  })
  .refine((each) => !each.nodePort || each.serviceType !== 'ClusterIP', 'a ClusterIP Service has no nodePort')
  .refine(
    ({ loadBalancerIP, serviceType = 'LoadBalancer' }) => !loadBalancerIP || serviceType === 'LoadBalancer',
    'only a LoadBalancer Service has a loadBalancerIP',
  );

export const clusterShape = {
  id: z.string().optional(),
  namespace: dnsLabel.optional(),
  podCidrs: z.array(cidr).min(1, 'give at least one network').optional(),
  externalCidr: cidr.optional(),
  publicKey: wireGuardKey.optional(),
  keyPair: z.strictObject({ privateKey: SecretReference.source, publicKey: SecretReference.source }).optional(),
};

export const clusterSettings: z.ZodType<LiqoClusterSettings> = z
  // The gateway is checked for each peer.
  .strictObject({ ...clusterShape, gateway: z.custom<LiqoClusterSettings['gateway']>().optional() })
  .refine(({ publicKey, keyPair }) => publicKey || !keyPair, 'give publicKey with keyPair: the peers need it');

const QUANTITY_FIX = 'write a quantity such as 4, "500m" or "8Gi"';
const quantity = z
  .union([z.string(), z.number()], QUANTITY_FIX)
  .transform(canonicalQuantity)
  .pipe(z.string(QUANTITY_FIX));

const clusterRef = z.union([z.string(), z.object({ name: z.string() })], 'give a cluster or its name');

export const peeringOptions = z.strictObject({
  resources: z.record(z.string(), quantity).optional(),
  sliceName: dnsLabel.optional(),
  kubeconfig: SecretReference.source.optional(),
  user: z
    .string()
    .min(1)
    .refine((name) => !name.includes('{{'), 'write the name itself, since a peering takes no templates')
    .optional(),
  cordoned: z.boolean().optional(),
  network: z
    .union([z.literal(false), z.strictObject({ server: clusterRef.optional(), mtu: port.min(576).optional() })])
    .optional(),
  retire: retirement.optional(),
});

export const offloadingProps = z.strictObject({
  namespace: dnsLabel,
  from: z.unknown(),
  to: z.unknown().optional(),
  remoteName: dnsLabel.optional(),
  pods: z.enum(['LocalAndRemote', 'Local', 'Remote']).optional(),
  retire: retirement.optional(),
});
