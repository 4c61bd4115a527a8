import type { Construct, IConstruct } from 'constructs';
import type { z } from 'zod';
import { Component, Fact, type ClusterView, type ServiceAddressFactProps, type UnitRef } from '../core.js';
import { LONGEST_COMMON_NAME, type ChartCertificate } from './certificates.js';
import { cleanName, LONGEST_NAME } from './names.js';
import type { Address, FederationProps, ParticipantProps } from './props.js';
import { declareUnits, expectedKinds, type Installation, type Site } from './units.js';
import { passwordPaths, valueAt } from './values.js';

/** A federation whose props have been checked. */
export interface Federation extends FederationProps {
  readonly name: string;
  /** Reports an error at the federation's own line. */
  readonly error: (code: string, message: string, fix: string) => void;
}

const LONGEST_NAMESPACE = 63;
const LONGEST_UNIT_NAME = 120;

export type Endpoint = Required<Address>;

/** For each fleet, who has each name, and each namespace of each cluster. */
const holders = new WeakMap<IConstruct, Map<string, string>>();

/** What FATE's and OpenFL's participants have in common: a namespace, certificates and a chart. */
export abstract class Participant<
  Props extends ParticipantProps,
  Of extends Federation = Federation,
> extends Component {
  readonly name: string;
  protected abstract readonly role: string;
  /** Missing after an error in the props, which has been reported. */
  protected readonly props?: Props;

  constructor(
    scope: Construct,
    readonly title: string,
    protected readonly federation: Of,
    schema: z.ZodType<Props>,
    props: Props,
  ) {
    super(scope, title);
    this.name = cleanName(String(title));
    if (this.name === '' || this.name.length > LONGEST_NAME) {
      const problem = this.name === '' ? 'has no letter a-z and no digit' : `is over ${LONGEST_NAME} characters`;
      this.error('federation/invalid-name', `the name ${JSON.stringify(title)} ${problem}`, 'choose another name');
    } else {
      this.props = this.check(schema, props, { hideValues: true });
    }
  }

  /** What to install, or nothing after reporting why not. */
  protected abstract installation(props: Props): Installation | undefined;

  /** Missing for an external participant. */
  get cluster(): string | undefined {
    const { cluster } = this.props ?? {};
    return typeof cluster === 'object' ? cluster.name : cluster;
  }

  get namespace(): string {
    return this.props?.namespace ?? this.defaultNamespace();
  }

  protected defaultNamespace(): string {
    return this.unit;
  }

  private get unit(): string {
    return `${this.federation.name}-${this.name}`;
  }

  /** What its members come after. */
  get release(): UnitRef[] {
    return this.cluster === undefined ? [] : [{ cluster: this.cluster, unit: this.unit }];
  }

  get isValid(): boolean {
    return this.props !== undefined;
  }

  /** How messages name it. */
  get described(): string {
    return `the ${this.role} ${JSON.stringify(this.title)} of ${JSON.stringify(this.federation.name)}`;
  }

  /** It is external, or on a cluster that exists. Read it in `expand`. */
  get isPlaced(): boolean {
    return this.cluster === undefined || this.clusters([this.cluster], { optional: true }).length > 0;
  }

  /** Whether it can come after its exchange or director. One that is faulty has reported that itself. */
  protected canJoin(head: Participant<ParticipantProps>): boolean {
    if (!head.isValid || !head.isPlaced) return false;
    if (head.cluster === undefined || head.leaving !== 'delete' || this.leaving === 'delete') return true;
    const message = `${this.described} needs ${head.described}, which is being deleted`;
    this.error('order/retired', message, `give the ${this.role} retire: 'delete' too, or keep the ${head.role}`);
    return false;
  }

  /** Its own retirement, or its cluster's. Read it in `expand`. */
  get leaving(): 'delete' | 'orphan' | undefined {
    const [cluster] = this.cluster === undefined ? [] : this.clusters([this.cluster], { optional: true });
    const stated = [this.props?.retire, cluster?.retire];
    return stated.includes('orphan') ? 'orphan' : stated.find(Boolean);
  }

  /** Where others reach one of its Services. */
  protected address(stated: Address | undefined, service: Omit<ServiceAddressFactProps, 'namespace'>): Fact<Endpoint> {
    if (stated?.port !== undefined) return Fact.known({ host: stated.host, port: stated.port });
    return Fact.serviceAddress(this.cluster ?? '', {
      ...{ namespace: this.namespace, lastInternalIP: true, apiServerFallback: true, ...service },
      ...(stated && { fixedHost: stated.host }),
    }).map(({ host, port }) => ({ host, port }));
  }

  /** The common name that the user chose for a certificate, if any. */
  protected commonName(secretName: string): string | undefined {
    const stated = this.props?.certificates?.[secretName];
    return stated && 'commonName' in stated ? stated.commonName : undefined;
  }

  protected override expand(): void {
    const { props, cluster, namespace, name, unit, federation } = this;
    if (!props || cluster === undefined || this.clusters([cluster]).length === 0) return;
    if (!this.hasUsableNames()) return;
    const installation = this.installation(props);
    if (!installation || !this.claimNames(cluster)) return;
    const { issuer = federation.issuer, registry = federation.registry, chartUrl = federation.chartUrl } = props;
    const state = { retire: this.leaving, takesTimeout: this.takesTimeout(cluster) };
    const site: Site = {
      ...props,
      name,
      unit,
      title: this.described,
      cluster,
      namespace,
      issuer,
      registry,
      chartUrl,
      ...state,
    };
    const certificates = installation.certificates.map((wanted) => ({
      ...wanted,
      commonName: this.commonName(wanted.secretName) ?? wanted.commonName,
    }));
    this.checkCertificates(certificates, site);
    this.checkPasswords(installation, site);
    this.expects({ kinds: expectedKinds, namespaces: props.namespacePolicy === 'existing' ? [namespace] : [] });
    declareUnits(this, site, { ...installation, certificates });
  }

  /** Argo CD has no timeout, and only the applier waits for a hub's agent. */
  private takesTimeout(cluster: string): boolean {
    const deliveryOf = (name: string): ClusterView['delivery'] | undefined =>
      this.clusters([name], { optional: true })[0]?.delivery;
    const delivery = deliveryOf(cluster);
    return typeof delivery === 'object' ? deliveryOf(delivery.hub) === 'direct' : delivery !== 'argocd';
  }

  /** The federation's name is not cleaned, and begins those of units and namespaces. */
  private hasUsableNames(): boolean {
    const { name, error } = this.federation;
    const subject = `the name of the federation ${JSON.stringify(name)}`;
    if (!/^[a-z0-9][a-z0-9-]*$/.test(name)) {
      const fix = `use lower-case letters, digits and "-", as in ${cleanName(String(name)) || 'credit'}`;
      error('federation/invalid-name', `${subject} cannot begin the name of a namespace`, fix);
    } else if (`${this.unit}-setup`.length > LONGEST_UNIT_NAME) {
      this.error('federation/invalid-name', `${this.described} has names that are too long together`, 'shorten one');
    } else return true;
    return false;
  }

  private claimNames(cluster: string): boolean {
    const { namespace, unit, described } = this;
    const taken = holders.get(this.node.root) ?? new Map<string, string>();
    holders.set(this.node.root, taken);
    const claims = [`${cluster}/${namespace}`, unit, `${unit}-setup`];
    const [neighbour, ...namesakes] = claims.map((claim) => taken.get(claim));
    const namesake = namesakes.find(Boolean);
    for (const claim of claims) if (!taken.has(claim)) taken.set(claim, described);
    if (neighbour) {
      const fix = "give one of them another namespace: the charts' objects have fixed names";
      this.error(
        'federation/shared-namespace',
        `${described} and ${neighbour} share the namespace ${namespace} on ${cluster}`,
        fix,
      );
    } else if (namesake) {
      const message = `the names of ${described} and ${namesake} clash once they are cleaned for Kubernetes`;
      this.error('input/duplicate-name', message, 'choose another name for one of them');
    } else if (namespace.length > LONGEST_NAMESPACE) {
      const message = `${described} would get the namespace ${namespace}, which is over ${LONGEST_NAMESPACE} characters`;
      this.error('federation/invalid-name', message, 'give it a namespace, or a shorter name');
    } else return true;
    return false;
  }

  private checkCertificates(wanted: readonly ChartCertificate[], { certificates = {}, issuer }: Site): void {
    const fail = (problem: string, fix: string): void =>
      this.error('federation/certificate', `${this.described}: ${problem}`, fix);
    const names = wanted.map(({ secretName }) => secretName);
    for (const name of Object.keys(certificates).filter((each) => !names.includes(each)))
      fail(`its chart has no certificate ${JSON.stringify(name)}`, `use ${names.join(' or ')}`);
    for (const { secretName, commonName, fixedName } of wanted) {
      const stated = certificates[secretName];
      if (stated && 'key' in stated) continue;
      if (stated && fixedName) fail(`others rely on the common name of ${secretName}`, 'remove commonName');
      if (!issuer) fail(`nothing issues ${secretName}`, "give the federation an issuer: { name: 'federation-ca' }");
      if (commonName.length > LONGEST_COMMON_NAME)
        fail(`the common name ${commonName} is over ${LONGEST_COMMON_NAME} characters`, 'use a shorter domain');
    }
  }

  private checkPasswords({ passwords = {} }: Installation, { values, localChart }: Site): void {
    const who = this.described;
    const known = Object.values(passwords).map(({ path }) => path);
    for (const path of localChart ? [] : passwordPaths(values).filter((each) => !known.includes(each))) {
      const fix = 'if it is secret, remove it: only what `passwords` takes can stay out of Git';
      this.warning(
        'federation/password',
        `the value ${path} of ${who} looks like a password, and is committed to Git`,
        fix,
      );
    }
    for (const [name, { path, source }] of Object.entries(passwords)) {
      const isLiteral = valueAt(values, path) !== undefined;
      const remedy = localChart ? `set ${path} in values` : `set passwords: { ${name}: { key: NAME } }`;
      if (localChart ? source : isLiteral) {
        const problem = localChart ? 'cannot be a reference in a local chart' : 'would be committed to Git';
        this.error('federation/password', `the ${name} password of ${who} ${problem}`, `remove it, and ${remedy}`);
      } else if (!source && !isLiteral) {
        this.warning(
          'federation/default-password',
          `${who} has the chart's ${name} password: a known one, or none`,
          remedy,
        );
      }
    }
  }
}
