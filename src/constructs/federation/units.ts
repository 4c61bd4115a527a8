import type { Construct } from 'constructs';
import {
  marks,
  Override,
  SecretReference,
  Unit,
  type BuildContext,
  type Fact,
  type KubernetesObject,
  type OverrideProps,
  type Readout,
  type SecretSource,
  type UnitRef,
} from '../core.js';
import {
  CERTIFICATE,
  issuedCertificate,
  issuedGate,
  readyMadeCertificate,
  renameFiles,
  type ChartCertificate,
} from './certificates.js';
import type { ParticipantProps } from './props.js';
import {
  chartSource,
  helmRelease,
  INSTALL_TIMEOUT,
  passwordsSecret,
  restartPatch,
  type Chart,
  type PodPatch,
  type Restart,
} from './release.js';
import { mergeValues, type Values } from './values.js';

/** Where a participant runs, and what its user said of it. */
export interface Site extends ParticipantProps {
  readonly name: string;
  readonly unit: string;
  /** How messages name it. */
  readonly title: string;
  readonly cluster: string;
  readonly namespace: string;
  /** Whether its delivery can limit the wait for a unit. */
  readonly takesTimeout: boolean;
}

/** What one kind of participant installs. */
export interface Installation {
  readonly chart: Chart;
  /** Known once the addresses in them are. */
  readonly values: Fact<(context: Pick<BuildContext, 'warn'>) => Values>;
  readonly certificates: readonly ChartCertificate[];
  /** The name of the Secret for a registry's credentials. */
  readonly pullSecret: string;
  /** A Deployment to which the chart fails to give that Secret. */
  readonly lacksPullSecret?: string;
  readonly passwords?: Readonly<Record<string, { readonly path: string; readonly source?: SecretSource }>>;
  /** What the chart needs and does not create. */
  readonly objects?: readonly KubernetesObject[];
  readonly restart?: Restart;
  readonly ingresses?: readonly string[];
  readonly after?: readonly UnitRef[];
  /** It has a load balancer that may stay pending, for which Helm must not wait. */
  readonly mayStayPending?: boolean;
}

export const expectedKinds = [
  { group: 'cert-manager.io', kind: 'Certificate', plural: 'certificates' },
  { group: 'helm.toolkit.fluxcd.io', kind: 'HelmRelease', plural: 'helmreleases' },
  { group: 'source.toolkit.fluxcd.io', kind: 'HelmRepository', plural: 'helmrepositories' },
  { group: 'source.toolkit.fluxcd.io', kind: 'GitRepository', plural: 'gitrepositories' },
].map((names) => ({ ...names, scope: 'Namespaced' as const }));

const INGRESS_INFO = `{
  'hosts': object.spec.rules.map(rule, rule.host),
  'addresses': object.?status.?loadBalancer.?ingress.orValue([]).filter(e, has(e.hostname)).map(e, e.hostname) +
    object.?status.?loadBalancer.?ingress.orValue([]).filter(e, has(e.ip)).map(e, e.ip),
  'tls': has(object.spec.tls)
}`.replace(/\s+/g, ' ');

/** Two units: what the chart needs, which waits for no address, and then the chart. */
export function declareUnits(scope: Construct, site: Site, installation: Installation): void {
  const { name, unit, title, cluster, namespace, retire, localChart, knownValues } = site;
  const { restart, after = [], ingresses = [] } = installation;
  const common = { clusters: [cluster], namespace, retire };
  const chart = { ...installation.chart, url: site.chartUrl ?? installation.chart.url };
  const objects = [...setupObjects(site, installation), ...(localChart ? [] : [chartSource(name, chart)])];
  const issued = objects.filter(({ kind }) => kind === CERTIFICATE.kind);
  const readyWhen = issued.map(({ metadata }) => issuedGate(metadata.name));
  const setup = new Unit(scope, `${unit}-setup`, { ...common, title: `the setup of ${title}`, readyWhen, objects });

  const shown = (ingress: string): [string, Readout] => [
    ingress,
    { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', namespace, name: ingress, expression: INGRESS_INFO },
  ];
  const release = {
    ...common,
    title,
    after: [setup, ...after],
    needs: { values: installation.values },
    shows: ingresses.length > 0 ? Object.fromEntries(ingresses.map(shown)) : undefined,
    timeout: site.takesTimeout ? INSTALL_TIMEOUT : undefined,
  };
  const valuesIn = (context: BuildContext<{ values: (context: BuildContext) => Values }>): Values =>
    [imageValues(site, installation), site.values].reduce<Values>(mergeValues, context.facts.values(context));
  const patches = podPatches(site, installation);
  if (localChart) {
    new Unit(scope, unit, { ...release, helm: { chart: localChart, release: name, values: valuesIn, knownValues } });
    return patchLocalChart(scope, site, patches, installation);
  }
  const passwords = Object.fromEntries(statedPasswords(installation).map(({ key, path }) => [key, path]));
  const waits = !installation.mayStayPending;
  new Unit(scope, unit, {
    ...release,
    objects: (context) => {
      const values = valuesIn(context);
      const all = restart ? [...patches, restartPatch(restart, values)] : patches;
      return [helmRelease({ name, chart, values, patches: all, passwords, waits })];
    },
  });
}

function statedPasswords({ passwords = {} }: Installation): { key: string; path: string; source: SecretSource }[] {
  return Object.entries(passwords).flatMap(([key, { path, source }]) => (source ? [{ key, path, source }] : []));
}

function setupObjects(site: Site, installation: Installation): KubernetesObject[] {
  const { name, namespace, namespacePolicy = 'keep', registry, issuer } = site;
  const objects = [...(installation.objects ?? [])];
  if (namespacePolicy !== 'existing') {
    const annotations = marks({ prune: namespacePolicy === 'keep' ? 'never' : 'allow' });
    objects.push({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, annotations } });
  }
  if (registry?.credentials)
    objects.push(SecretReference.manifest({ name: installation.pullSecret, registry: registry.credentials }));
  const passwords = statedPasswords(installation).map(({ key, source }) => [key, source]);
  if (passwords.length > 0)
    objects.push(SecretReference.manifest({ name: passwordsSecret(name), data: Object.fromEntries(passwords) }));
  for (const wanted of installation.certificates) {
    const stated = site.certificates?.[wanted.secretName];
    if (stated && 'key' in stated) objects.push(readyMadeCertificate(wanted.secretName, stated));
    else if (issuer) objects.push(issuedCertificate(wanted, issuer));
  }
  return objects;
}

function imageValues({ registry }: Site, { pullSecret, chart }: Installation): Values {
  const image = {
    ...(registry?.prefix && { registry: registry.prefix }),
    // Has FATE's charts take MySQL's image from there too. The misspelling is theirs.
    ...(registry?.prefix && chart.source === 'HelmRepository' && { isThridParty: true }),
    ...(registry?.credentials && { imagePullSecrets: [{ name: pullSecret }] }),
  };
  return Object.keys(image).length > 0 ? { image } : {};
}

function podPatches({ registry }: Site, { certificates, lacksPullSecret, pullSecret }: Installation): PodPatch[] {
  const patches = certificates.map(renameFiles);
  if (!lacksPullSecret || !registry?.credentials) return patches;
  const template = { spec: { imagePullSecrets: [{ name: pullSecret }] } };
  return [...patches, { kind: 'Deployment', name: lacksPullSecret, template }];
}

function patchLocalChart(
  scope: Construct,
  site: Site,
  patches: readonly PodPatch[],
  { chart: { chart, version }, restart }: Installation,
): void {
  const { unit, title, cluster, retire } = site;
  // A leaving unit that lacks its facts is not rendered.
  const where = { clusters: [cluster], optional: retire !== undefined };
  const aimedAt = (kind: string, name: string): Pick<OverrideProps, 'target' | 'messages'> => ({
    target: { unit, kind, name },
    messages: {
      title: `the patch for the ${kind} ${name} of ${title}`,
      remedy: `give as localChart a copy of the chart ${chart} ${version}, and values that leave this ${kind} on`,
    },
  });
  patches.forEach(({ kind, name, template }, i) => {
    const merge = JSON.parse(JSON.stringify({ spec: { template } }));
    new Override(scope, `${unit}-patch-${i + 1}`, { ...where, ...aimedAt(kind, name), merge });
  });
  if (!restart) return;
  new Override(scope, `${unit}-restart`, {
    ...where,
    ...aimedAt('Deployment', restart.deployment),
    annotations: marks({ restartOn: [restart.configMap] }),
  });
}
