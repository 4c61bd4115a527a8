import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startControlPlane, type ApiServer, type ControlPlane } from '../../scripts/control-plane.js';
import { yaml } from '../support/fleet.js';
import { describeWith, KUBE, upstream } from '../support/needs.js';
import { fleetc, project, readFiles, ROOT, writeFiles } from '../support/project.js';

const PROGRAM = readFileSync(join(ROOT, 'fleets/federation/main.ts'), 'utf8');
const KEYS = ['north', 'south'].flatMap((party) =>
  ['mysql', 'fateboard', 'notebook'].map((name) => `${party}-${name}`),
);
const SECRETS = [...KEYS, 'director-notebook', 'registry-user', 'registry-password'];
const APPLY = ['apply', '--server-side', '-f'];

/** The Services of each chart that matter here: the module that gives their type, and their ports. */
const SERVICES: Record<string, [name: string, module: string, ports: Record<string, number>][]> = {
  'fate-exchange': [
    ['nginx', 'nginx', { http: 9300 }],
    ['traffic-server', 'trafficServer', { 443: 443 }],
  ],
  fate: [
    ['nginx', 'nginx', { http: 9300 }],
    ['pulsar-public-tls', '', { 'tls-port': 6651 }],
  ],
  'openfl-director': [['director', 'director', { director: 50051, agg: 50052 }]],
};
/** South has no load balancers. */
const BALANCERS: Record<string, string> = {
  'hub nginx': '203.0.113.1',
  'hub traffic-server': '203.0.113.2',
  'hub director': '203.0.113.5',
  'north nginx': '198.51.100.9',
  'north pulsar-public-tls': '198.51.100.10',
};

const get = (server: ApiServer, ...args: string[]) => JSON.parse(server.kubectl(['get', ...args, '-o', 'json']));

function setStatus(server: ApiServer, { kind, metadata }: any, status: object) {
  const target = [kind, metadata.name, '-n', metadata.namespace ?? 'default'];
  server.tryKubectl(['patch', ...target, '--subresource=status', '--type=merge', '-p', JSON.stringify({ status })]);
}

/** One turn of cert-manager, Flux and the load balancers. */
function reconcile(server: ApiServer) {
  for (const object of get(server, 'certificates,helmrepositories,gitrepositories,helmreleases', '-A').items) {
    const { kind, metadata, spec, status } = object;
    const observedGeneration = metadata.generation;
    if (status?.conditions?.[0].observedGeneration === observedGeneration) continue;
    for (const [name, module, named] of (kind === 'HelmRelease' && SERVICES[spec.chart.spec.chart.split('/').pop()]) ||
      []) {
      const ports = Object.entries(named).map(([portName, port]) => ({ name: portName, port }));
      const type = spec.values.modules[module]?.type ?? 'LoadBalancer';
      const service = {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { name, namespace: metadata.namespace },
        spec: { type, ports },
      };
      server.kubectl([...APPLY, '-'], yaml(service));
      const ip = BALANCERS[`${server.name} ${name}`];
      if (ip) setStatus(server, service, { loadBalancer: { ingress: [{ ip }] } });
    }
    const ready = {
      type: 'Ready',
      status: 'True',
      reason: 'Done',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    };
    setStatus(server, object, {
      conditions: [{ ...ready, observedGeneration }],
      ...(kind !== 'Certificate' && { observedGeneration }),
    });
  }
}

describeWith([...KUBE, 'upstream'], 'the example federation on real API servers', () => {
  let plane: ControlPlane<'hub' | 'north' | 'south'>;
  const root = project({
    'fleets/federation/main.ts': PROGRAM,
    ...Object.fromEntries(SECRETS.map((key) => [`secrets/${key}`, `hush-${key}`])),
  });

  async function run(...args: string[]) {
    let running = true;
    const done = fleetc(root, args, { KUBECONFIG: plane.kubeconfig }).finally(() => (running = false));
    for (await sleep(1000); running; await sleep(1000)) Object.values(plane.servers).forEach(reconcile);
    const { status, stdout, stderr } = await done;
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  }
  const converge = () => run('converge', '--yes', '--wait', '--secrets-dir', 'secrets');
  const modulesOf = (server: ApiServer, namespace: string) =>
    get(server, 'helmreleases', '-n', namespace).items[0].spec.values.modules;
  const routes = () =>
    modulesOf(plane.servers.hub, 'credit-exchange').trafficServer.route_table.sni.map(
      ({ tunnelRoute }: any) => tunnelRoute,
    );
  const versions = () =>
    Object.values(plane.servers).flatMap((server) =>
      get(server, 'helmreleases,certificates,secrets,configmaps', '-A').items.map(
        ({ metadata }: any) => `${metadata.namespace}/${metadata.name} ${metadata.resourceVersion}`,
      ),
    );

  beforeAll(async () => {
    plane = await startControlPlane(['hub', 'north', 'south']);
    for (const server of Object.values(plane.servers)) {
      server.kubectl([...APPLY, upstream('flux'), '-f', upstream('cert-manager', 'cert-manager.io_certificates.yaml')]);
      server.kubectl(['wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all']);
    }
    const node = { apiVersion: 'v1', kind: 'Node', metadata: { name: 'worker' } };
    plane.servers.south.kubectl([...APPLY, '-'], yaml(node));
    const addresses = [{ type: 'ExternalIP', address: '198.51.100.5' }];
    setStatus(plane.servers.south, node, { addresses, conditions: [{ type: 'Ready', status: 'True' }] });
  });
  afterAll(() => plane?.stop());

  test('goes from an empty lock to the fixed point', async () => {
    await converge();
    const { north, south } = plane.servers;
    const { nodePort } = get(south, 'service', 'pulsar-public-tls', '-n', 'credit-south-bank').spec.ports[0];
    expect(routes()).toEqual(['198.51.100.10:6651', `198.51.100.5:${nodePort}`, '198.51.100.21:6651']);
    expect(modulesOf(south, 'credit-south-bank').pulsar.exchange).toMatchObject({ ip: '203.0.113.2', port: 443 });
    expect(modulesOf(north, 'imaging-envoy').envoy).toMatchObject({ directorIp: '203.0.113.5', aggPort: 50052 });

    const secret = get(north, 'secret', 'registrykeyopenfl', '-n', 'imaging-envoy');
    const { auths } = JSON.parse(atob(secret.data['.dockerconfigjson']));
    expect(auths['registry.example.com'].auth).toBe(btoa('hush-registry-user:hush-registry-password'));
    expect(JSON.stringify([readFiles(join(root, 'dist')), readFiles(join(root, 'fleets'))])).not.toContain('hush');
  }, 300_000);

  test('writes nothing on a second run', async () => {
    Object.values(plane.servers).forEach(reconcile);
    const state = () => [versions(), readFiles(join(root, 'dist')), readFiles(join(root, 'fleets'))];
    const before = state();
    await converge();
    await run('observe', '--check');
    expect(state()).toEqual(before);
  }, 300_000);

  test('removes a party with its routes and Secrets, and keeps its namespace', async () => {
    writeFiles(root, { 'fleets/federation/main.ts': PROGRAM.replace('id: 10000,', "id: 10000, retire: 'delete',") });
    await run('synth');
    await run('apply', '--yes', '--secrets-dir', 'secrets');
    const { south } = plane.servers;
    expect(routes()).toEqual(['198.51.100.10:6651', '198.51.100.21:6651']);
    expect(get(south, 'helmreleases,helmrepositories,certificates,secrets', '-n', 'credit-south-bank').items).toEqual(
      [],
    );
    expect(get(south, 'namespace', 'credit-south-bank').status.phase).toBe('Active');
  }, 300_000);
});
