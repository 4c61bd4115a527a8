import { SecretReference, type Gate, type KubernetesObject } from '../core.js';
import type { Issuer, ReadyMadeCertificate } from './props.js';
import type { PodPatch } from './release.js';

export const CERTIFICATE = { apiVersion: 'cert-manager.io/v1', kind: 'Certificate' };
/** X.509's limit, which the CRD does not check. */
export const LONGEST_COMMON_NAME = 64;

/** A certificate as a chart expects it. */
export interface ChartCertificate {
  readonly secretName: string;
  readonly commonName: string;
  /** Others find the participant by this name, so it cannot be chosen. */
  readonly fixedName?: boolean;
  readonly moreDnsNames?: readonly string[];
  /** @default PKCS1 */
  readonly encoding?: 'PKCS8';
  readonly mountedBy: Pick<PodPatch, 'kind' | 'name'>;
  /** @default the name of the Secret */
  readonly volume?: string;
  readonly files: { readonly certificate: string; readonly key: string; readonly ca: string };
}

export function issuedCertificate(wanted: ChartCertificate, issuer: Issuer): KubernetesObject {
  const { secretName, commonName, moreDnsNames = [], encoding = 'PKCS1' } = wanted;
  return {
    ...CERTIFICATE,
    metadata: { name: secretName },
    spec: {
      secretName,
      commonName,
      dnsNames: [...new Set([commonName, ...moreDnsNames])],
      duration: '8760h',
      privateKey: { algorithm: 'RSA', size: 2048, encoding },
      usages: ['digital signature', 'key encipherment', 'server auth', 'client auth'],
      issuerRef: { kind: 'ClusterIssuer', ...issuer },
    },
  };
}

/** It has cert-manager's keys, so that one patch serves both. */
export function readyMadeCertificate(name: string, { certificate, key, ca }: ReadyMadeCertificate): KubernetesObject {
  return SecretReference.manifest({ name, data: { 'tls.crt': certificate, 'tls.key': key, 'ca.crt': ca } });
}

export function issuedGate(name: string): Gate {
  return {
    ...CERTIFICATE,
    name,
    expression: "object.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')",
  };
}

/** No chart reads cert-manager's file names. */
export function renameFiles({ mountedBy, secretName, volume = secretName, files }: ChartCertificate): PodPatch {
  const items = [
    { key: 'tls.crt', path: files.certificate },
    { key: 'tls.key', path: files.key },
    { key: 'ca.crt', path: files.ca },
  ];
  return { ...mountedBy, template: { spec: { volumes: [{ name: volume, secret: { secretName, items } }] } } };
}
