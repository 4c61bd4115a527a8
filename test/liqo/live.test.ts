import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { canonicalQuantity } from '../../src/constructs/liqo/quantity.js';
import { Cluster, Liqo, LiqoV0, Unit, type Fleet, type LiqoV0ClusterSettings } from '../../src/index.js';
import { errorsOf } from '../apply/support.js';
import { useLiveFleets } from '../support/live-fleet.js';
import { describeWith, KUBE, upstream } from '../support/needs.js';
import { readFiles, writeFiles } from '../support/project.js';
import { AUTHENTICATION, NETWORKING, OFFLOADING, reconcile } from './controller.js';
import { DECLARED, keyOf } from './support.js';

const CLUSTERS = ['edge', 'core'] as const;
const DISCOVERY = 'discovery.liqo.io/v1alpha1';
const PATIENT = { timeout: 60_000 };

const inLiqo = (apiVersion: string, kind: string, name: string, body: object = {}, labels?: object) => ({
  ...{ apiVersion, kind, metadata: { namespace: 'liqo', name, labels } },
  ...body,
});

function withClusters(fleet: Fleet) {
  for (const name of CLUSTERS) new Cluster(fleet, name);
  return fleet;
}

describeWith([...KUBE, 'upstream'], 'Liqo on real API servers', () => {
  const { on, play, recordDeletions, fleet } = useLiveFleets(CLUSTERS, ['namespace']);
  const playLiqo = (address = () => '192.0.2.2') =>
    CLUSTERS.map((name) => play(() => reconcile(on(name), name, address())));

  beforeAll(async () => {
    for (const [i, name] of CLUSTERS.entries()) {
      const cluster = on(name);
      cluster.kubectl('create', '-f', upstream('liqo-v1'), '-f', upstream('liqo-v0'));
      cluster.kubectl('wait', '--for=condition=Established', 'crd', '--all');
      await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'liqo' } });
      await cluster.create(inLiqo('v1', 'ConfigMap', 'liqo-clusterid-configmap', { data: { CLUSTER_ID: name } }));
      await cluster.create(inLiqo('v1', 'ConfigMap', 'cluster-id', { data: { 'cluster-id': name } }));
      const network = (type: string, suffix: string, cidr: string) =>
        cluster.create(
          inLiqo(
            'ipam.liqo.io/v1alpha1',
            'Network',
            type + suffix,
            { spec: { cidr } },
            { 'ipam.liqo.io/network-type': type },
          ),
        );
      for (const n of [i + 1, i + 11]) await network('pod-cidr', `-10-${n}-0-0-16`, `10.${n}.0.0/16`);
      await cluster.setStatus(await network('external-cidr', '', '10.70.0.0/16'), { cidr: `10.7${i + 1}.0.0/16` });
    }
  });

  test('quantities are spelt as the API server spells them', async () => {
    const given = [
      '0',
      '0.5',
      '.25',
      '20',
      '1000',
      '1500',
      '1024Mi',
      '1536Mi',
      '1.5Gi',
      '0.5Ki',
      '1.1Ki',
      '1000Ki',
      '1000M',
      '2000m',
      '1e3',
      '12e4',
      '1.5e0',
      '1e-3',
      '+4',
      '1.0',
    ];
    const hard = Object.fromEntries(given.map((value, i) => [`requests.hugepages-${i + 1}Mi`, value]));
    const { spec } = await on('edge').create(inLiqo('v1', 'ResourceQuota', 'spelling', { spec: { hard } }));
    // Where the server keeps the text as it was given, it has no reason to rewrite ours.
    const respelt = Object.keys(hard).filter((key) => spec.hard[key] !== hard[key]);
    expect(respelt.length).toBeGreaterThan(10);
    expect(respelt.map((key) => canonicalQuantity(hard[key]!))).toEqual(respelt.map((key) => spec.hard[key]));
    const ours = Object.fromEntries(Object.entries(hard).map(([key, value]) => [key, canonicalQuantity(value)]));
    expect(
      (await on('edge').create(inLiqo('v1', 'ResourceQuota', 'ours', { spec: { hard: ours } }))).spec.hard,
    ).toEqual(ours);
  });

  test('a wrong cluster ID stops the peering before anything is written there', async () => {
    const live = fleet('wrong-id');
    live.synth((scope) =>
      new Liqo(withClusters(scope), 'liqo', { cluster: ({ name }) => ({ id: `${name}-1` }) }).peer('edge', 'core'),
    );
    expect(errorsOf(await live.tryApply())).toContain('object.data["CLUSTER_ID"] != "core-1"');
    expect(await on('core').get('v1', 'Namespace', 'liqo-tenant-edge-1')).toBeUndefined();
  });

  test('a declared peering comes up in one apply, is left alone, and goes in order when its line is removed', async () => {
    const halves = CLUSTERS.flatMap((name) => [
      [`liqo-${name}-private-key`, `${keyOf('PRIVATE')}\n`],
      [`liqo-${name}-public-key`, keyOf(name)],
    ]);
    const live = fleet('declared', {
      secrets: { ...Object.fromEntries(halves), 'liqo-edge-to-core-kubeconfig': 'MARKER' },
    });
    const program = (peered: boolean) => (scope: Fleet) => {
      const liqo = new Liqo(withClusters(scope), 'liqo', { cluster: ({ name }) => DECLARED[name]! });
      new Unit(scope, 'shop', {
        clusters: 'all',
        objects: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }],
      });
      if (!peered) return;
      liqo.peer('edge', 'core', { resources: { cpu: 0.5, memory: '1024Mi', pods: 20 } });
      liqo.offload('shop', { from: ['edge'], to: ['core'] });
    };
    const playing = playLiqo();
    expect(live.synth(program(true))).toEqual([]);
    expect(await live.apply({ wait: true })).toHaveLength(14 + 3);
    const keys = await on('edge').get('v1', 'Secret', 'liqo-tenant-core/gw-keys');
    expect(keys.data).toEqual({ privateKey: keyOf('PRIVATE'), publicKey: keyOf('edge') });
    expect(live.written()).not.toMatch(new RegExp(`MARKER|${keyOf('PRIVATE')}`));

    await Promise.all(playing.map((stop) => stop()));
    const slice = await on('edge').get(AUTHENTICATION, 'ResourceSlice', 'liqo-tenant-core/core');
    await on('edge').patch(slice, { spec: { resources: { cpu: '500m', memory: '1Gi', pods: '20' } } });
    expect(slice.spec.csr).toBeDefined();
    expect(await live.pending()).toEqual([]);

    const find = async (cluster: 'edge' | 'core', apiVersion: string, kind: string, path: string) =>
      [cluster, await on(cluster).get(apiVersion, kind, path)] as const;
    const order = await recordDeletions([
      await find('edge', OFFLOADING, 'NamespaceOffloading', 'shop/offloading'),
      ['edge', slice],
      await find('edge', 'v1', 'Secret', 'liqo-tenant-core/controlplane-identity'),
      await find('core', AUTHENTICATION, 'Tenant', 'liqo-tenant-edge/edge'),
      await find(
        'core',
        'rbac.authorization.k8s.io/v1',
        'RoleBinding',
        'liqo-tenant-edge/liqo-binding-liqo-remote-controlplane',
      ),
      await find('edge', NETWORKING, 'GatewayClient', 'liqo-tenant-core/core'),
      await find('core', NETWORKING, 'GatewayServer', 'liqo-tenant-edge/edge'),
      await find('core', NETWORKING, 'Configuration', 'liqo-tenant-edge/edge'),
      await find('edge', 'v1', 'Namespace', 'liqo-tenant-core'),
    ]);
    live.synth(program(false));
    expect(await live.apply()).toHaveLength(14 + 1);
    expect(order.map((together) => together.map((name) => name.split(' ')[1]).join())).toEqual(
      'NamespaceOffloading ResourceSlice Secret Tenant RoleBinding GatewayClient GatewayServer Configuration Namespace'.split(
        ' ',
      ),
    );
    expect(await on('edge').get('core.liqo.io/v1beta1', 'ForeignCluster', 'core')).toBeDefined();
  });

  test('with nothing declared, converge takes a two-way peering from an empty lock to its fixed point', async () => {
    const live = fleet('observed', {
      secrets: { 'liqo-edge-to-core-kubeconfig': 'MARKER', 'liqo-core-to-edge-kubeconfig': 'MARKER' },
    });
    const write = (options = '') =>
      writeFiles(live.root, {
        'fleets/observed/main.ts': `
          import { Cluster, Fleet, Liqo } from 'fleetc';
          const fleet = new Fleet();
          new Liqo(fleet, 'liqo').peerBothWays(new Cluster(fleet, 'edge'), new Cluster(fleet, 'core'), { ${options} });
          fleet.synth();`,
      });
    const consent = ['--secret-facts', '*/liqo-tenant-*/gw-*:publicKey'];
    const converge = (...more: string[]) =>
      live.cli('converge', '--yes', '--secrets-dir', 'secrets', ...consent, ...more);
    const client = () => on('edge').get(NETWORKING, 'GatewayClient', 'liqo-tenant-core/core');
    const lock = () => JSON.stringify(readFiles(join(live.root, 'fleets/observed/fleet.lock')));
    let address = '';
    playLiqo(() => address);
    write();

    // A gateway whose node is not ready reports an empty address.
    const converging = converge();
    await vi.waitFor(async () => {
      const server = await on('core').get(NETWORKING, 'GatewayServer', 'liqo-tenant-edge/edge');
      expect(server.status.endpoint.addresses).toEqual(['']);
      expect(lock()).toContain(keyOf('made on core'));
    }, PATIENT);
    expect(lock()).not.toContain('GatewayServer');
    expect(await client()).toBeUndefined();
    address = 'gw.core.example';
    expect(await converging).toMatchObject({ status: 0 });

    expect(lock()).toContain('GatewayServer');
    expect((await client()).spec.endpoint).toEqual({ addresses: ['gw.core.example'], port: 51840, protocol: 'UDP' });
    const configuration = await on('core').get(NETWORKING, 'Configuration', 'liqo-tenant-edge/edge');
    expect(configuration.spec.remote.cidr).toEqual({
      pod: ['10.1.0.0/16', '10.11.0.0/16'],
      external: ['10.71.0.0/16'],
    });
    expect((await on('core').get(NETWORKING, 'PublicKey', 'liqo-tenant-edge/edge')).spec.publicKey).toBe(
      keyOf('made on edge'),
    );
    expect(live.written()).not.toMatch(new RegExp(`MARKER|${keyOf('PRIVATE')}`));

    await vi.waitFor(
      async () => expect((await live.status()).filter(({ state }) => state !== 'ready')).toEqual([]),
      PATIENT,
    );
    const state = 'apiServer=Established  incoming=Ready  network=Established  outgoing=Ready';
    expect(await live.cli('status', '--unit', 'liqo-peer')).toMatchObject({
      status: 0,
      stdout: `core  liqo-peer-edge  ready  ${state}\nedge  liqo-peer-core  ready  ${state}\n`,
    });
    const before = live.written();
    expect(await live.cli('observe', '--check', ...consent)).toMatchObject({ status: 0 });
    expect([await live.apply(), live.written()]).toEqual([[], before]);

    write("retire: 'delete'");
    expect(await converge()).toMatchObject({ status: 0 });
    expect(await on('edge').get('v1', 'Namespace', 'liqo-tenant-core')).toBeUndefined();
    expect(await on('core').get('v1', 'Namespace', 'liqo-tenant-edge')).toBeUndefined();
  });

  describe('the API of July 2021', () => {
    const config = {
      apiVersion: 'config.liqo.io/v1alpha1',
      kind: 'ClusterConfig',
      metadata: { name: 'liqo-configuration' },
    };
    const overrides = ({ authServiceAddress = '', authServicePort = '' }) =>
      on('core').patch(config, { spec: { discoveryConfig: { authServiceAddress, authServicePort } } });
    const program =
      (core: LiqoV0ClusterSettings = {}, options = {}) =>
      (scope: Fleet) =>
        new LiqoV0(withClusters(scope), 'liqo', { api: '2021-07', useNewAuth: true, cluster: core }).peer(
          'edge',
          'core',
          options,
        );

    beforeAll(async () => {
      await on('core').create(inLiqo('v1', 'Secret', 'auth-token', { stringData: { token: 'MARKER' } }));
      const discovery = {
        enableAdvertisement: false,
        enableDiscovery: false,
        domain: 'local.',
        name: 'core',
        port: 6443,
        service: '_liqo._tcp',
        ttl: 90,
      };
      const spec = {
        advertisementConfig: {
          ingoingConfig: { acceptPolicy: 'Manual', maxAcceptableAdvertisement: 1 },
          outgoingConfig: { enableBroadcaster: true, resourceSharingPercentage: 30 },
        },
        agentConfig: { dashboardConfig: { appLabel: 'dashboard', namespace: 'liqo' } },
        authConfig: {},
        discoveryConfig: { ...discovery, autojoin: true, autojoinUntrusted: false },
        liqonetConfig: {
          additionalPools: [],
          reservedSubnets: [],
          podCIDR: '10.2.0.0/16',
          serviceCIDR: '10.96.0.0/12',
        },
      };
      await on('core').create({ ...config, spec });
    });

    const virtual = { labels: { 'liqo.io/type': 'virtual-node' }, addresses: { ExternalIP: '192.0.2.99' } };
    const physical = { addresses: { InternalIP: '10.0.0.5', ExternalIP: '192.0.2.5' } };
    const ingress = [{ hostname: 'lb.example', ip: '192.0.2.7' }];
    test.each<[string, any, string]>([
      ['a load balancer’s name wins over its IP', { type: 'LoadBalancer', ingress }, 'https://lb.example:443'],
      [
        'a configured address wins',
        { type: 'LoadBalancer', ingress, authServiceAddress: 'auth.example' },
        'https://auth.example:443',
      ],
      ['a pending load balancer never falls back to a node', { type: 'LoadBalancer', nodes: [physical] }, 'absent'],
      [
        'a node port is on the first physical node',
        { type: 'NodePort', nodes: [virtual, physical] },
        'https://192.0.2.5:31000',
      ],
      ['virtual nodes alone are an error', { type: 'NodePort', nodes: [virtual] }, 'error'],
      ['a ClusterIP Service has no port to give', { type: 'ClusterIP', authServiceAddress: 'auth.example' }, 'error'],
      [
        'with both overrides no Service is read',
        { authServiceAddress: 'auth.example', authServicePort: '8443' },
        'https://auth.example:8443',
      ],
    ])('auth URL: %s', async (_, { type, ingress, nodes = [], ...configured }, want) => {
      const core = on('core');
      for (const old of [...(await core.list('v1', 'Node')), ...(await core.list('v1', 'Service', 'liqo'))])
        await core.remove(old);
      await overrides(configured);
      const ports = [{ port: 443, nodePort: type === 'NodePort' ? 31000 : undefined }];
      const service = type && (await core.create(inLiqo('v1', 'Service', 'liqo-auth', { spec: { type, ports } })));
      if (ingress) await core.setStatus(service, { loadBalancer: { ingress } });
      for (const [i, { labels, addresses }] of nodes.entries()) {
        const status = { addresses: Object.entries(addresses).map(([kind, address]) => ({ type: kind, address })) };
        await core.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: `node-${i}`, labels }, status });
      }
      const live = fleet('auth');
      live.synth(program());
      await live.observe();
      live.synth();
      const { facts } = await live.observe();
      live.synth();
      const url = /authUrl: \W*(https[^\\"']*)/.exec(live.written())?.[1];
      expect(url ?? facts.find(({ fact }) => fact.startsWith('Service'))?.status).toBe(want);
    });

    test('phases come from the ResourceRequests, in both directions', async () => {
      const [live, edge] = [fleet('phases'), on('edge')];
      live.synth(program());
      const phases = async () =>
        (await live.status('liqo-peer')).map(({ shows }) => [shows.outgoing, shows.incoming])[0];
      const request = (name: string, labels: object) =>
        edge.create(
          inLiqo(
            DISCOVERY,
            'ResourceRequest',
            name,
            { spec: { authUrl: 'https://x', clusterIdentity: { clusterID: 'x' } } },
            labels,
          ),
        );
      const outgoing = { 'liqo.io/replication': 'true', 'liqo.io/remoteID': 'core' };
      await request('other', { ...outgoing, 'liqo.io/remoteID': 'lab' });
      expect(await phases()).toEqual(['None', 'None']);
      const first = await request('first', outgoing);
      expect(await phases()).toEqual(['Established', 'None']);
      await edge.patch(first, { spec: { withdrawalTimestamp: '2021-07-05T00:00:00Z' } });
      await request('replica', { 'liqo.io/replicated': 'true', 'liqo.io/originID': 'core' });
      expect(await phases()).toEqual(['Disconnecting', 'Established']);
      await edge.setStatus(first, { offerWithdrawalTimestamp: '2021-07-05T00:00:01Z' });
      expect(await phases()).toEqual(['Established', 'Established']);
      await request('second', outgoing);
      expect(await phases()).toEqual(['Error: more than one ResourceRequest', 'Established']);
    });

    test('a peering joins, outlives Liqo’s writes, and is deleted only after Liqo has let go', async () => {
      const [live, edge] = [fleet('joining', { secretsFrom: ['core/liqo/auth-token:token'] }), on('edge')];
      const foreign = (name = 'core') => edge.get(DISCOVERY, 'ForeignCluster', name);
      const phase = async (joinPhase: string) =>
        edge.setStatus(await foreign(), {
          authStatus: 'Accepted',
          outgoing: { joinPhase },
          network: { tunnelEndpoint: { available: true } },
        });
      const round = async () => (await live.observe(), live.synth(), live.apply({ allowEmpty: true }));
      // Auto-join is for what Liqo discovers, and has passed this one over as untrusted.
      const spec = { authUrl: 'https://lan.example', discoveryType: 'LAN', trustMode: 'Untrusted', join: false };
      const discovered = await edge.create({
        apiVersion: DISCOVERY,
        kind: 'ForeignCluster',
        metadata: { name: 'lan' },
        spec,
      });
      await overrides({ authServiceAddress: 'auth.example', authServicePort: '443' });

      live.synth(program());
      expect(await round()).toHaveLength(2);
      expect((await edge.get('v1', 'Secret', 'liqo/remote-token-core')).data.token).toBe(btoa('MARKER'));
      await edge.patch(await foreign(), { spec: { trustMode: 'Untrusted' } });
      await phase('Established');
      await live.observe();
      expect(await live.pending()).toEqual([]);
      expect((await foreign()).spec).toMatchObject({ discoveryType: 'Manual', trustMode: 'Untrusted', join: true });
      expect(await live.status('liqo-peer')).toMatchObject([
        { state: 'ready', shows: { auth: 'Accepted', network: 'Established' } },
      ]);

      live.synth(program({}, { retire: 'delete' }));
      await round();
      await phase('Disconnecting');
      expect(await round()).toEqual([]);
      expect((await foreign()).spec.join).toBe(false);
      await phase('None');
      expect(await round()).toHaveLength(2);
      expect([await foreign(), await foreign('lan')]).toEqual([undefined, discovered]);
      expect(live.written()).not.toContain('MARKER');
    });
  });
});
