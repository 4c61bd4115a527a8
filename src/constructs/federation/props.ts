import { isIP } from 'node:net';
import { z } from 'zod';
import { SecretReference, type ClusterRef, type SecretSource } from '../core.js';
import type { Values } from './values.js';

export interface Issuer {
  readonly name: string;
  /** @default ClusterIssuer */
  readonly kind?: string;
  /** @default cert-manager.io */
  readonly group?: string;
}

export interface ImageRegistry {
  /**
   * What comes before an image's name, as in `registry.example.com/federatedai`.
   * @default the chart's
   */
  readonly prefix?: string;
  readonly credentials?: { readonly server: string; readonly username: SecretSource; readonly password: SecretSource };
}

/** What a federation says for all its participants, and each may say differently. */
export interface SharedProps {
  /** A cert-manager issuer on the participant's cluster. All must chain to one root, and fill `ca.crt`. */
  readonly issuer?: Issuer;
  /** @default the chart's, without credentials */
  readonly registry?: ImageRegistry;
  /**
   * A mirror of the charts: a Helm repository for FATE, a Git repository for OpenFL.
   * @default where their authors publish them
   */
  readonly chartUrl?: string;
}

export interface FederationProps extends SharedProps {
  /** The DNS domain of the certificates and ingress hosts. */
  readonly domain: string;
}

export interface Address {
  readonly host: string;
  /** With it, nothing is observed. Without it, the host stands in for the observed one. */
  readonly port?: number;
}

/** A certificate that exists already, in place of one from cert-manager. */
export interface ReadyMadeCertificate {
  readonly certificate: SecretSource;
  readonly key: SecretSource;
  readonly ca: SecretSource;
}

export interface ParticipantProps extends SharedProps {
  /** @default none: it is external */
  readonly cluster?: ClusterRef;
  /**
   * It must be the participant's alone, since the charts' objects have fixed names.
   * @default `<federation>-<name>`; for an envoy, `<federation>-envoy`
   */
  readonly namespace?: string;
  /**
   * `keep`: create the namespace, and never delete it. `delete`: delete it with the participant. `existing`: leave it be.
   * @default keep
   */
  readonly namespacePolicy?: 'keep' | 'delete' | 'existing';
  /** By the name of its Secret: another common name, or a certificate that exists already. */
  readonly certificates?: Readonly<Record<string, { readonly commonName: string } | ReadyMadeCertificate>>;
  /** Helm values, over those that the federation sets. */
  readonly values?: Values;
  /**
   * Renders this copy of the chart into `dist/`, **passwords included**.
   * @default a Flux HelmRelease
   */
  readonly localChart?: string;
  /** Paths in `values` that the local chart reads in a way that fleetc cannot see, as in `helm.knownValues`. */
  readonly knownValues?: readonly string[];
  /**
   * The participant leaves: what it has is deleted, or left running.
   * @default its cluster's `retire`
   */
  readonly retire?: 'delete' | 'orphan';
}

export interface ExposedProps {
  /** @default LoadBalancer */
  readonly serviceType?: 'LoadBalancer' | 'NodePort';
}

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
const HOST_NAME = new RegExp(`^${LABEL}(\\.${LABEL})*$`);

export const text = z.string().min(1, 'give a value that is not empty');
const hostName = z.string().regex(HOST_NAME, 'write a DNS name in lower case, such as fed.example.com');

const issuerName = text.refine((name) => !name.includes('{{'), 'write the name of an issuer, and no template');

export const secret = SecretReference.source;

export const address = z.strictObject({
  host: z.string().refine((host) => isIP(host) > 0 || HOST_NAME.test(host), 'give a host name or an IP address'),
  port: z.int().min(1).max(65535).optional(),
});

export const serviceType = z.enum(['LoadBalancer', 'NodePort']).optional();

const sharedShape = {
  issuer: z.strictObject({ name: issuerName, kind: text.optional(), group: text.optional() }).optional(),
  registry: z
    .strictObject({
      prefix: text.optional(),
      credentials: z.strictObject({ server: text, username: secret, password: secret }).optional(),
    })
    .optional(),
  chartUrl: z
    .string()
    .regex(/^https?:\/\/[^\s@]+$/, 'write an HTTP or HTTPS URL without credentials')
    .optional(),
};

export const federationShape = { ...sharedShape, domain: hostName };

export const participantShape = {
  ...sharedShape,
  cluster: z.union([text, z.object({ name: text })], 'give a Cluster, or its name').optional(),
  namespace: z
    .string()
    .regex(new RegExp(`^${LABEL}$`), 'write a namespace such as fate-9999')
    .optional(),
  namespacePolicy: z.enum(['keep', 'delete', 'existing']).optional(),
  certificates: z
    .record(
      z.string(),
      z.union(
        [z.strictObject({ commonName: hostName }), z.strictObject({ certificate: secret, key: secret, ca: secret })],
        'write { commonName }, or { certificate, key, ca }',
      ),
    )
    .optional(),
  values: z.record(z.string(), z.unknown()).optional(),
  localChart: text.optional(),
  knownValues: z.array(text).optional(),
  retire: z.enum(['delete', 'orphan']).optional(),
};

export const PLACE_IT =
  'give a cluster; or, if it is external, leave that out and give both addresses with their ports';

export function isPlaced(props: { cluster?: unknown; addresses?: Record<string, Address | undefined> }): boolean {
  // `cluster: undefined` is a slip, which must not take a participant off its cluster.
  if ('cluster' in props) return props.cluster !== undefined;
  return Object.values(props.addresses ?? {}).filter((each) => each?.port).length === 2;
}
