import { describe, expect, test } from 'vitest';
import { formatDiagnostic } from '../../src/base/diagnostic.js';
import { canonicalQuantity } from '../../src/constructs/liqo/quantity.js';
import { Cluster, Fleet, Liqo, Unit, type ClusterProps } from '../../src/index.js';
import { gateReadiness } from '../../src/kube/readiness/gate.js';
import { describeObject } from '../../src/model/manifest.js';
import { compiled, tryCompile } from '../support/fleet.js';
import { DECLARED, fleetOf, keyOf } from './support.js';

function program(declare: (liqo: Liqo) => unknown, settings: any = {}, clusters?: Record<string, ClusterProps>) {
  const fleet = fleetOf(clusters);
  declare(new Liqo(fleet, 'liqo', { cluster: ({ name }) => ({ ...DECLARED[name], ...settings[name] }) }));
  return fleet;
}

const oneWay = (liqo: Liqo) => liqo.peer('edge', 'core');
type Result = ReturnType<typeof compiled>;

const namesOn = (result: Result, cluster: string) =>
  [
    ...result.objects(cluster).map(describeObject),
    ...result.unitsOn(cluster).flatMap(({ entry }) => entry.secrets.map((s) => `Secret ${s.namespace}/${s.name}`)),
  ].sort();
const ofKind = (result: Result, cluster: string, kind: string) =>
  result.objects(cluster).filter((each) => each.kind === kind);
const directions = (result: Result) =>
  ['core', 'edge', 'lab'].flatMap((name) =>
    ofKind(result, name, 'ResourceSlice').map(({ spec }) => `${name}>${spec.providerClusterID}`),
  );
const retired = (result: Result) =>
  ['core', 'edge'].flatMap((name) =>
    result.unitsOn(name).flatMap((unit) => (unit.entry.retire ? `${name}/${unit.name}` : [])),
  );

describe('a declared peering', () => {
  test('can be delivered by a hub, whose agent reports on the ForeignCluster', () => {
    const fleet = new Fleet({ name: 'demo', secretStore: { name: 'vault' } });
    const hub = new Cluster(fleet, 'hub');
    for (const name of ['edge', 'core']) new Cluster(fleet, name, { delivery: { hub } });
    oneWay(new Liqo(fleet, 'liqo', { cluster: ({ name }) => DECLARED[name]! }));
    const works = compiled(fleet).delivered.clusters.flatMap(({ units }) => units.flatMap(({ objects }) => objects));
    expect(works.flatMap(({ manifest }: any) => manifest.spec.manifestConfigs)).toContainEqual(
      expect.objectContaining({
        resourceIdentifier: expect.objectContaining({ resource: 'foreignclusters', name: 'core' }),
      }),
    );
  });

  test('is seven objects on each cluster, and needs no fact', () => {
    const result = compiled(program(oneWay));
    expect(namesOn(result, 'edge')).toEqual([
      'Configuration liqo-tenant-core/core',
      'GatewayClient liqo-tenant-core/core',
      'Namespace liqo-tenant-core',
      'PublicKey liqo-tenant-core/core',
      'ResourceSlice liqo-tenant-core/core',
      'Secret liqo-tenant-core/controlplane-identity',
      'Secret liqo-tenant-core/gw-keys',
    ]);
    expect(namesOn(result, 'core')).toEqual([
      'Configuration liqo-tenant-edge/edge',
      'GatewayServer liqo-tenant-edge/edge',
      'Namespace liqo-tenant-edge',
      'PublicKey liqo-tenant-edge/edge',
      'RoleBinding liqo-tenant-edge/liqo-binding-liqo-remote-controlplane',
      'Secret liqo-tenant-edge/gw-keys',
      'Tenant liqo-tenant-edge/edge',
    ]);
    expect(result.unitsOn('lab')).toEqual([]);
    expect(['edge', 'core'].flatMap(result.unitsOn).flatMap(({ entry }) => entry.facts)).toEqual([]);
    expect(ofKind(result, 'edge', 'ResourceSlice')[0].spec).toEqual({ class: 'default', providerClusterID: 'core' });
    expect(result.warnings).toEqual([]);
  });

  test('tells each side about the other', () => {
    const result = compiled(program(oneWay));
    const cidr = { pod: ['10.2.0.0/16'], external: ['10.72.0.0/16'] };
    expect(ofKind(result, 'edge', 'Configuration')[0].spec).toEqual({ remote: { cidr } });
    expect(ofKind(result, 'edge', 'PublicKey')[0].spec).toEqual({ publicKey: keyOf('core') });
    expect(ofKind(result, 'core', 'PublicKey')[0].spec).toEqual({ publicKey: keyOf('edge') });
    const secrets = result.unitsOn('edge').flatMap(({ entry }) => entry.secrets);
    for (const { labels } of [...result.objects('edge').map(({ metadata }) => metadata), ...secrets]) {
      expect(labels['liqo.io/remote-cluster-id']).toBe('core');
    }
    expect(secrets).toMatchObject([
      {
        annotations: { 'liqo.io/remote-tenant-namespace': 'liqo-tenant-edge' },
        data: { kubeconfig: { key: 'liqo-edge-to-core-kubeconfig' } },
      },
      { data: { privateKey: { key: 'liqo-edge-private-key', base64: 'decode' } } },
    ]);
  });

  test('gains only authentication and a slice when the other direction is added', () => {
    const [before, after] = [program(oneWay), program((liqo) => (oneWay(liqo), liqo.peer('core', 'edge')))].map(
      (each) => compiled(each),
    );
    const added = (cluster: string) =>
      namesOn(after!, cluster).filter((name) => !namesOn(before!, cluster).includes(name));
    expect(added('edge').map((name) => name.split(' ')[0])).toEqual(['RoleBinding', 'Tenant']);
    expect(added('core').map((name) => name.split(' ')[0])).toEqual(['ResourceSlice', 'Secret']);
    expect(after!.tree()).toMatchObject(before!.tree());
    expect(compiled(program((liqo) => liqo.peerBothWays('edge', 'core'))).tree()).toEqual(after!.tree());
  });

  test('leaves overlapping networks to Liqo', () => {
    const same = { podCidrs: ['10.244.0.0/16'] };
    const result = compiled(program(oneWay, { edge: same, core: same }));
    for (const name of ['edge', 'core'])
      expect(ofKind(result, name, 'Configuration')[0].spec.remote.cidr.pod).toEqual(same.podCidrs);
  });

  test.each([
    [
      'a node port',
      { serviceType: 'NodePort', port: 51840, nodePort: 30742, address: 'n.example' },
      'n.example',
      30742,
    ],
    ['a fixed load balancer', { loadBalancerIP: '192.0.2.9' }, '192.0.2.9', 51840],
    ['a port behind NAT', { address: '2001:db8::1', addressPort: 4500 }, '2001:db8::1', 4500],
  ])('dials %s', (_, gateway, address, port) => {
    const [client] = ofKind(compiled(program(oneWay, { core: { gateway } })), 'edge', 'GatewayClient');
    expect(client.spec.endpoint).toEqual({ addresses: [address], port, protocol: 'UDP' });
  });

  test('lets the consumer serve when the provider cannot be reached', () => {
    const result = compiled(program(oneWay, { core: { gateway: false } }));
    expect([ofKind(result, 'edge', 'GatewayServer').length, ofKind(result, 'core', 'GatewayClient').length]).toEqual([
      1, 1,
    ]);
  });

  test('can go without a network, and then does not wait for a ForeignCluster to authenticate', () => {
    const result = compiled(program((liqo) => liqo.peer('edge', 'core', { network: false })));
    expect(result.objects('edge').map(({ kind }) => kind)).toEqual(['Namespace', 'ResourceSlice']);
    expect(result.unit('edge', 'liqo-identity-core').entry.readyWhen).toEqual([]);
  });

  test('fits the longest ID into a namespace name', () => {
    const result = compiled(program(oneWay, { core: { id: 'c'.repeat(63) } }));
    expect(ofKind(result, 'edge', 'Namespace')[0].metadata.name).toHaveLength(63);
  });

  test('holds the client until the endpoint is observed, and renders the server', () => {
    const result = compiled(program(oneWay, { core: { gateway: {} } }));
    expect(ofKind(result, 'core', 'GatewayServer')[0].spec.endpoint).toEqual({
      port: 51840,
      serviceType: 'LoadBalancer',
    });
    expect(result.unit('edge', 'liqo-client-core').entry.held?.facts).toEqual([
      expect.stringContaining('GatewayServer'),
    ]);
    expect(ofKind(result, 'edge', 'GatewayClient')).toEqual([]);
  });
});

describe('topologies', () => {
  const observed = { gateway: {} };
  const perPeer = { gateway: ({ name }: any) => ({ address: `${name}.example` }) };
  const settings = { core: perPeer, edge: perPeer, lab: observed };
  const clusters = { edge: { labels: { tier: 'far' } }, lab: { labels: { tier: 'far' } } };
  test.each<[string, (liqo: Liqo) => void, string[]]>([
    ['spokes consume the hub', (liqo) => liqo.hubAndSpoke('core', { tier: 'far' }), ['edge>core', 'lab>core']],
    ['the hub is no spoke of itself', (liqo) => liqo.hubAndSpoke('core', 'all'), ['edge>core', 'lab>core']],
    [
      'the hub consumes',
      (liqo) => liqo.hubAndSpoke('core', 'all', { consumers: 'hub', network: { server: 'core' } }),
      ['core>edge', 'core>lab'],
    ],
    ['both consume', (liqo) => liqo.hubAndSpoke('core', ['lab'], { consumers: 'both' }), ['core>lab', 'lab>core']],
    ['a mesh', (liqo) => liqo.mesh('all'), ['core>edge', 'core>lab', 'edge>core', 'edge>lab', 'lab>core', 'lab>edge']],
  ])('%s', (_, declare, want) => {
    expect(directions(compiled(program(declare, settings, clusters)))).toEqual(want);
  });

  test('a cluster that joins a mesh changes no file of the others', () => {
    const [two, three] = [['edge', 'lab'], 'all' as const].map((some) =>
      compiled(program((liqo) => liqo.mesh(some), settings)).tree(),
    );
    expect(three).toMatchObject(two!);
  });
});

describe('slices', () => {
  test('have canonical quantities', () => {
    const result = compiled(
      program((liqo) => liqo.peer('edge', 'core', { resources: { cpu: 0.5, memory: '1024Mi', pods: 20 } })),
    );
    expect(ofKind(result, 'edge', 'ResourceSlice')[0].spec.resources).toEqual({
      cpu: '500m',
      memory: '1Gi',
      pods: '20',
    });
  });

  test.each(['', '.', '-1', '1GB', '1 Gi', 'Gi', '1e', NaN])('%j is no quantity', (text) => {
    expect(canonicalQuantity(text)).toBeUndefined();
  });

  test('are named after their providers', () => {
    const result = compiled(program((liqo) => liqo.hubAndSpoke('edge', 'all', { consumers: 'hub' })));
    expect(ofKind(result, 'edge', 'ResourceSlice').map(({ metadata }) => metadata.name)).toEqual(['core', 'lab']);
  });

  const accepted = { type: 'Authentication', status: 'Accepted' };
  test.each([
    ['ready', [accepted, { type: 'Resources', status: 'Accepted' }], /^$/],
    ['failed', [accepted, { type: 'Resources', status: 'Denied', reason: 'OverQuota' }], /OverQuota/],
    ['waiting', [accepted], /is false/],
    ['waiting', undefined, /no value yet/],
  ])('are %s with the conditions %j', (state, conditions, reason) => {
    const result = compiled(program(oneWay));
    const [gate] = result.unit('edge', 'liqo-slice-core').entry.readyWhen;
    const status = { authParams: { awsConfig: { awsSecretAccessKey: 'MARKER' } }, conditions };
    const verdict: any = gateReadiness(gate!, { ...ofKind(result, 'edge', 'ResourceSlice')[0], status });
    expect(verdict.state).toBe(state);
    expect(verdict.reason ?? '').toMatch(reason);
    expect(verdict.reason ?? '').not.toContain('MARKER');
  });
});

describe('offloading', () => {
  const both = (liqo: Liqo) => (oneWay(liqo), liqo.peer('edge', 'lab'));
  const selector = {
    nodeSelectorTerms: [{ matchExpressions: [{ key: 'liqo.io/remote-cluster-id', operator: 'In', values: ['lab'] }] }],
  };
  test.each<[object, object, string[]]>([
    [{}, { namespaceMappingStrategy: 'DefaultName' }, ['core', 'lab']],
    [{ remoteName: 'shop' }, { namespaceMappingStrategy: 'EnforceSameName' }, ['core', 'lab']],
    [
      { remoteName: 'far', to: ['lab'], pods: 'Remote' },
      {
        namespaceMappingStrategy: 'SelectedName',
        remoteNamespaceName: 'far',
        clusterSelector: selector,
        podOffloadingStrategy: 'Remote',
      },
      ['lab'],
    ],
  ])('with %j', (props, spec, providers) => {
    const result = compiled(
      program((liqo) => {
        both(liqo);
        const offloaded = liqo.offload('shop', { from: ['edge'], ...props });
        const objects = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'web', namespace: 'shop' } }];
        new Unit(liqo, 'web', { clusters: ['edge'], after: [offloaded], objects });
      }),
    );
    expect(result.object('edge', 'NamespaceOffloading shop/offloading').spec).toEqual({
      podOffloadingStrategy: 'LocalAndRemote',
      ...spec,
    });
    expect(result.unit('edge', 'liqo-offload-shop').entry.after.map(({ unit }) => unit)).toEqual(
      providers.map((id) => `liqo-slice-${id}`),
    );
    expect(result.unit('edge', 'web').entry.after).toEqual([{ cluster: 'edge', unit: 'liqo-offload-shop' }]);
  });
});

describe('retiring', () => {
  test.each([
    ['orphan', ['core', 'lab']],
    ['delete', ['core']],
  ] as const)('a peering with %s leaves the namespace on %j', (retire, values) => {
    const result = compiled(
      program((liqo) => {
        oneWay(liqo);
        liqo.peer('edge', 'lab', { retire });
        liqo.offload('shop', { from: ['edge'], to: ['core', 'lab'] });
      }),
    );
    const { clusterSelector } = result.object('edge', 'NamespaceOffloading shop/offloading').spec;
    expect(clusterSelector.nodeSelectorTerms[0].matchExpressions[0].values).toEqual(values);
    expect(result.unit('edge', 'liqo-offload-shop').entry.after).toEqual([
      { cluster: 'edge', unit: 'liqo-slice-core' },
    ]);
  });

  test('one direction keeps the network for the other', () => {
    const result = compiled(
      program((liqo) => (liqo.peer('edge', 'core', { retire: 'delete' }), liqo.peer('core', 'edge'))),
    );
    expect(retired(result)).toEqual(['core/liqo-tenant-edge', 'edge/liqo-identity-core', 'edge/liqo-slice-core']);
    expect(ofKind(result, 'core', 'GatewayServer')).toHaveLength(1);
  });

  test.each(['delete', 'orphan'] as const)('a cluster with %s does the same to its peer’s half', (retire) => {
    const result = compiled(program(oneWay, {}, { core: { retire } }));
    const staying = result.unitsOn('edge').filter(({ entry }) => entry.retire !== retire);
    expect(staying.map(({ name }) => name)).toEqual(['liqo-installed']);
  });
});

describe('mistakes', () => {
  const doubled = Buffer.from(keyOf('core')).toString('base64');
  const peer = (options: any) => (liqo: Liqo) => liqo.peer('edge', 'core', options);
  test.each<[string, (liqo: Liqo) => unknown, object, RegExp]>([
    ['self-peering', (liqo) => liqo.peer('edge', 'edge'), {}, /"edge" peers with itself \[liqo\/self-peering/],
    ['one ID twice', oneWay, { core: { id: 'edge' } }, /"core" has the Liqo ID "edge", and so has "edge"/],
    ['capitals in an ID', oneWay, { core: { id: 'Prod_EU' } }, /"core" has the Liqo ID "Prod_EU", which is not valid/],
    ['an ID of 64 characters', oneWay, { core: { id: 'a'.repeat(64) } }, /"core" .*liqo\/invalid-id.*at most 63/s],
    ['a key encoded twice', oneWay, { core: { publicKey: doubled } }, /"core": publicKey is not valid.*wg pubkey/s],
    [
      'a literal private key',
      oneWay,
      { core: { keyPair: { privateKey: 'MARKER', publicKey: { key: 'k' } } } },
      /"core": keyPair.privateKey is not valid/,
    ],
    ['a private key as a field', oneWay, { core: { privateKey: 'MARKER' } }, /"core" has an unknown field privateKey/],
    [
      'a literal kubeconfig',
      peer({ kubeconfig: 'token: MARKER' }),
      {},
      /kubeconfig is not valid.*never the value itself/s,
    ],
    [
      'a bad CIDR',
      oneWay,
      { edge: { podCidrs: ['10.1.0.0/33'] } },
      /"edge": podCidrs\[0\] is not valid.*10.1.0.0\/16/s,
    ],
    [
      'a URL as an address',
      oneWay,
      { core: { gateway: { address: 'udp://x' } } },
      /"core": gateway.address is not valid/,
    ],
    ['a bad quantity', peer({ resources: { memory: '8GB' } }), {}, /resources.memory is not valid.*"8Gi"/s],
    [
      'equal slice names',
      (liqo) => liqo.hubAndSpoke('edge', 'all', { consumers: 'hub', sliceName: 'far' }),
      {},
      /"edge" has two slices named "far", for "core" and "lab"/,
    ],
    [
      'one kubeconfig for two providers',
      (liqo) => liqo.peerBothWays('edge', 'core', { kubeconfig: { key: 'admin' } }),
      {},
      /one kubeconfig is given for the providers "core" and "edge"/,
    ],
    [
      'one key at both ends',
      oneWay,
      { edge: { publicKey: keyOf('core') } },
      /"edge" and "core" have the same publicKey/,
    ],
    ['host bits in a CIDR', oneWay, { edge: { externalCidr: '10.71.0.0/8' } }, /"edge": externalCidr is not valid/],
    ['a direction twice', (liqo) => (oneWay(liqo), oneWay(liqo)), {}, /"edge" already peers with "core"/],
    ['an unknown cluster', (liqo) => liqo.peer('edge', 'cor'), {}, /did you mean "core"/],
    [
      'two networks for a pair',
      (liqo) => (oneWay(liqo), liqo.peer('core', 'edge', { network: false })),
      {},
      /liqo\/network-conflict/,
    ],
    [
      'nobody to dial',
      oneWay,
      { edge: { gateway: false }, core: { gateway: false } },
      /"edge" and "core", neither can/,
    ],
    ['a server that is neither', peer({ network: { server: 'lab' } }), {}, /"lab" is not one that can/],
    [
      'one endpoint for two peers',
      (liqo) => liqo.hubAndSpoke('core', 'all'),
      {},
      /"core" serves both "edge" and "lab" at 192.0.2.2 port 51840/,
    ],
    [
      'a function that throws',
      oneWay,
      { core: { gateway: (c: any) => c.property('port') } },
      /"core" cannot be made: .* no property "port"/,
    ],
    ['a template for a user', peer({ user: 'sa-{{ .clusterName }}' }), {}, /a peering takes no templates/],
    [
      'a faulty provider, which an offloading does not report again',
      (liqo) => (oneWay(liqo), liqo.offload('shop', { from: ['edge'] })),
      { core: { externalCidr: 'x' } },
      /"core": externalCidr is not valid/,
    ],
    ['offloading to nobody', (liqo) => liqo.offload('shop', { from: ['lab'] }), {}, /"lab" has no provider/],
    [
      'offloading twice',
      (liqo) => (oneWay(liqo), [1, 2].map(() => liqo.offload('shop', { from: ['edge'] }))),
      {},
      /liqo\/duplicate-offloading/,
    ],
  ])('%s', (_, declare, settings, message) => {
    const { errors } = tryCompile(program(declare, settings));
    expect(errors.map(formatDiagnostic)).toEqual([expect.stringMatching(message)]);
    expect(errors[0]!.at.file).toBe('test/liqo/peering.test.ts');
    for (const value of ['MARKER', doubled]) expect(formatDiagnostic(errors[0]!)).not.toContain(value);
  });
});

test('one kubeconfig for two consumers gets a warning, unless they log in as one user', () => {
  const warnings = (user?: string) =>
    compiled(
      program((liqo) => liqo.hubAndSpoke('core', 'all', { network: false, kubeconfig: { key: 'one' }, user })),
    ).report.diagnostics.map(({ code }) => code);
  expect([warnings(), warnings('sites')]).toEqual([['liqo/shared-kubeconfig'], []]);
});
