import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { tool } from '../../scripts/tools.js';
import { Cluster, Fleet, Unit } from '../../src/index.js';
import { readFromWorks } from '../../src/kube/hub/view.js';
import { gateThroughWork, workDrift, workReadiness } from '../../src/kube/hub/work.js';
import { gateReadiness } from '../../src/kube/readiness/gate.js';
import { objectReadiness } from '../../src/kube/readiness/status.js';
import { describeObject, refOf } from '../../src/model/manifest.js';
import { celFields } from '../../src/model/ocm/cel-fields.js';
import { compiled } from '../support/fleet.js';
import { describeWith, upstream } from '../support/needs.js';
import { Agent, valueAt, worksOf } from './agent.js';

const READY = '.status.conditions[?(@.type=="Ready")]';
const CONDITION = ['.status.conditions[*].type', `${READY}.status`, `${READY}.type`];

test.each([
  ['object.status.phase == "Up" && object.spec.n > 1', ['.spec.n', '.status.phase']],
  ['has(object.status) && object.status.a.startsWith("x")', ['.status.a']],
  ['object.metadata.labels["a.b/c"] in ["x", "y"]', ['.metadata.labels.a\\.b/c']],
  ['object.?status.?ips[?0].orValue("")', ['.status.ips[0]']],
  ['{"host": object.spec.url.split("/")[2]}', ['.spec.url']],
  ['["a", "b"].exists(object, object == "a")', []],
  ['object.status.conditions.exists(c, c.status == "True" && c.type == "Ready")', CONDITION],
  ['object.status.conditions.filter(e, e.type == "Ready").all(e, e.status == "True")', CONDITION],
  ['object.status.conditions.filter(e, e.type == "Ready")[0].status', CONDITION],
])('%s reads single values', (source, paths) => expect(celFields(source)).toMatchObject({ paths }));

test.each([
  'object',
  'size(object.status.items) > 0',
  'object.status.items == []',
  '"a" in object.status.items',
  'has(object.status.loadBalancer.ingress)',
  '!has(object.status.ips[0].host) || object.status.ips[0].host == ""',
  'object.status.ratio > 0.5',
  'object.status[object.spec.key]',
  'object.status["a b"]',
  'object.status.conditions.all(c, c.type == "Ready")',
  'object.status.conditions.exists(c, c.type == "A" || c.type == "B")',
  'object.status.addresses.exists(a, a.type == "InternalIP" && a.address == "x")',
  'object.status.conditions.filter(c, c.type == "Ready")[0]',
  '!has(object.status.n) || object.status.n > 1',
  'object.status.?n.orValue(0) == 0',
  'object.?status.?items.orValue([]).exists(i, i == 1)',
  'object.status.conditions[0].type == "A" && object.status.conditions.exists(c, c.type == "B")',
])('%s needs more than single values', (source) => expect(celFields(source)).toHaveProperty('problem'));

function deliver(object: any, readyWhen: any[] = []) {
  const kinds = [{ group: 'example.com', kind: 'Widget', plural: 'widgets', scope: 'Namespaced' as const }];
  const fleet = new Fleet({ name: 'demo', kinds, unchecked: [{ name: 'x' }] });
  new Cluster(fleet, 'hub');
  new Cluster(fleet, 'edge', { delivery: { hub: 'hub' } });
  new Unit(fleet, 'app', { clusters: ['edge'], objects: [object], readyWhen });
  const work = worksOf(compiled(fleet))['edge/demo.app'];
  const handled = (status: object) => new Agent().set('edge', describeObject(object), { status }).handle(work);
  return { work, handled };
}

const named = (apiVersion: string, kind: string, spec = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'x', namespace: 'default' },
  spec,
});
const widget = named('example.com/v1', 'Widget');
const conditionsOf = (...types: string[]) =>
  fc.uniqueArray(
    fc.record({
      type: fc.constantFrom(...types),
      status: fc.constantFrom('True', 'True', 'False'),
      reason: fc.constantFrom('NewReplicaSetAvailable', 'ProgressDeadlineExceeded'),
    }),
    { selector: ({ type }) => type, minLength: 1 },
  );
const counts = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, fc.constantFrom(2, 2, 2, 2, 1, 3)]));
const replicas = counts('replicas', 'readyReplicas', 'updatedReplicas', 'availableReplicas');
const revision = fc.constantFrom('a', 'b');

describe('the verdict through a hub is the verdict on the object itself', () => {
  test.each<[any, Record<string, fc.Arbitrary<unknown>>]>([
    [
      named('apps/v1', 'Deployment', { replicas: 2 }),
      { ...replicas, conditions: conditionsOf('Available', 'Progressing') },
    ],
    [
      named('apps/v1', 'StatefulSet', { replicas: 2 }),
      { ...replicas, currentRevision: revision, updateRevision: revision },
    ],
    [
      named('apps/v1', 'DaemonSet'),
      counts(
        'observedGeneration',
        'desiredNumberScheduled',
        'updatedNumberScheduled',
        'numberReady',
        'numberAvailable',
      ),
    ],
    [named('batch/v1', 'Job'), { conditions: conditionsOf('Complete', 'Failed') }],
    [
      named('v1', 'Pod'),
      { phase: fc.constantFrom('Running', 'Failed', 'Succeeded'), conditions: conditionsOf('Ready') },
    ],
    [named('v1', 'PersistentVolumeClaim'), { phase: fc.constantFrom('Bound', 'Pending') }],
    [widget, { conditions: conditionsOf('Ready', 'Stalled', 'Reconciling') }],
  ])('health of $kind', (object, fields) => {
    const { work, handled } = deliver(object);
    const statuses = fc.sample(fc.record(fields), { seed: 1, numRuns: 300 });
    const direct = statuses.map((status) => objectReadiness({ ...object, status }).state);
    expect(statuses.map((status) => workReadiness(handled(status), [], work).state)).toEqual(direct);
    expect(direct).toEqual(expect.arrayContaining(['ready', 'waiting']));
  });

  test.each([
    ['object.status.conditions.exists(c, c.type == "A" && c.status == "True")', undefined],
    ['!object.status.conditions.exists(c, c.type == "A")', 'object.status.n == 3'],
    ['object.status.conditions.filter(c, c.type == "A").all(c, c.status == "True")', undefined],
    ['has(object.status) && has(object.status.n) && object.status.n > 1', undefined],
    ['object.?status.?n.orValue(0) < 2', undefined],
    ['!has(object.status.n) || object.status.n < 2', undefined],
    ['object.status.conditions.all(c, c.status == "True")', 'size(object.status.conditions) == 3'],
  ])('the gate %s', (expression, failure) => {
    const gate = { ...refOf(widget), expression, failure };
    const { handled } = deliver(widget, [gate]);
    const fields = { conditions: conditionsOf('A', 'B', 'C'), ...counts('n') };
    const statuses = fc.sample(fc.record(fields, { requiredKeys: [] }), { seed: 1, numRuns: 200 });
    const direct = statuses.map((status) => gateReadiness(gate, { ...widget, status } as never).state);
    expect(statuses.map((status) => gateThroughWork(gate, handled(status)).state)).toEqual(direct);
    expect(direct).toEqual(expect.arrayContaining(['ready', 'waiting']));
  });
});

test("an agent's error does not repeat the values of a Secret in its work", () => {
  const secret = { ...named('v1', 'Secret'), stringData: { token: 'marker-value' } };
  const failure = { type: 'Applied', status: 'False', message: 'invalid patch {"token":"marker-value"}' };
  const work: any = {
    ...named('work.open-cluster-management.io/v1', 'ManifestWork', { workload: { manifests: [secret] } }),
    status: {
      conditions: [{ type: 'Applied', status: 'False' }],
      resourceStatus: { manifests: [{ resourceMeta: refOf(secret), conditions: [failure] }] },
    },
  };
  const reason = expect.stringContaining('invalid patch {"token":"(secret)"}');
  expect(workReadiness(work, [], work)).toMatchObject({ reason });
});

test("an agent's words on a gate are not repeated where it reads a Secret", () => {
  const gate = { ...refOf(named('v1', 'Secret')), expression: 'object.metadata.labels[object.data.token] == "x"' };
  const live = deliver(widget, [gate]).handled({});
  const { condition } = live.spec.manifestConfigs.flatMap((config: any) => config.conditionRules ?? [])[0];
  const reported = live.status.resourceStatus.manifests.find((each: any) => each.resourceMeta.kind === 'Secret');
  reported.conditions = [
    { type: 'Available', status: 'True' },
    { type: condition, status: 'False', message: 'no such key: marker', observedGeneration: live.metadata.generation },
  ];
  expect(gateThroughWork(gate, live)).toMatchObject({
    reason: `Secret default/x: \`${gate.expression}\` does not hold`,
  });
});

test.each([
  [{ storageClassName: 'late' }, 'ready'],
  [{ storageClassName: 'late', volumeName: 'pv' }, 'waiting'],
  [{}, 'waiting'],
])('a pending claim with %j is %s', (spec, state) => {
  const { work, handled } = deliver(named('v1', 'PersistentVolumeClaim', spec));
  expect(workReadiness(handled({ phase: 'Pending' }), [], work).state).toBe(state);
});

test('a gate that the agent cannot compile fails by name', () => {
  const gate = { ...refOf(widget), expression: 'size(object.status.items) > 0.5' };
  const live = deliver(widget, [gate]).handled({ items: [] });
  const { conditions } = live.status.resourceStatus.manifests.at(-1);
  conditions.at(-1).message = "ERROR: <input>:1:27: found no matching overload for '_>_'\n | size(";
  expect(gateThroughWork(gate, live)).toMatchObject({ state: 'failed', reason: expect.stringContaining('overload') });
});

describe('feedback is not trusted', () => {
  const gate = { ...refOf(widget), expression: 'object.?status.?error.orValue("") == ""' };
  const { work, handled } = deliver(widget, [gate]);
  const next = deliver({ ...widget, spec: { size: 2 } }, [gate]).work;
  const verdict = (live: any, desired = work) => workReadiness(live, [gate], desired);

  test('unless all is current', () => expect(verdict(handled({}))).toEqual({ state: 'ready' }));
  test('while the hub has an older work', () =>
    expect(verdict(handled({}), next)).toMatchObject({ reason: expect.stringContaining('another version') }));
  test('when the new spec is applied and the values are still those of the old object', () =>
    expect(verdict({ ...handled({}), spec: next.spec }, next)).toMatchObject({
      reason: expect.stringContaining('earlier revision'),
    }));
  test('before it is gathered for this generation', () => {
    const live = handled({});
    live.metadata.generation = live.status.conditions[0].observedGeneration = 2;
    expect(verdict(live)).toMatchObject({ reason: expect.stringContaining('not yet gathered') });
  });
  test('when a value that looks absent is a map', () =>
    expect(verdict(handled({ error: { code: 1 } }))).toMatchObject({
      reason: expect.stringContaining('does not hold'),
    }));
});

describeWith(['kubectl'], "kubectl's JSONPath", () => {
  test('finds the same values at the paths that a work asks for', () => {
    const object = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'x', labels: { 'a.b/c-d': 'label' } },
      spec: {
        ports: [
          { name: 'http', port: 80 },
          { name: 'tls', port: 443 },
        ],
      },
      status: {
        conditions: [
          { type: 'Other', status: 'False' },
          { type: 'Ready', status: 'True' },
        ],
      },
    };
    const source =
      '[object.metadata.labels["a.b/c-d"], object.spec.ports[1].port, object.status.conditions.filter(c, c.type == "Ready")[0].status]';
    const paths = [...(celFields(source) as any).paths, '.spec.ports[?(@.port==443)].name'];
    const output = `-o=jsonpath=${paths.map((path) => `{${path}}`).join('|')}`;
    const args = ['--kubeconfig=/dev/null', 'patch', '--local', '-f', '-', '--type=merge', '-p={}', output];
    const { stdout } = spawnSync(tool('kubectl'), args, { input: JSON.stringify(object), encoding: 'utf8' });
    expect(stdout).toBe('label|443|Other Ready|True|Ready|tls');
    expect(paths.map((path) => valueAt(object, path)).join('|')).toBe('label|443|Other|True|Ready|tls');
  });
});

describeWith(['upstream'], 'statuses that a real agent wrote', () => {
  const recorded = (name: string) => parse(readFileSync(upstream('ocm/recorded-status', `${name}.yaml`), 'utf8'));
  const refIn = (work: any, index: number) => refOf(work.spec.workload.manifests.at(index));
  const [hasIp, latest] = ['object.spec.clusterIP != ""', 'object.status.state == "AtLatestKnown"'];
  const up = (name: string) => `object.status.components["${name}"].status == "True"`;

  const gates: [string, number, string, string][] = [
    ['service-cluster-ip', 0, 'object.spec.clusterIP == "10.0.37.60"', 'ready'],
    ['subscription-at-latest-known', -1, latest, 'ready'],
    ['missing-field', -1, latest, 'has no value yet'],
    [
      'mch-two-of-three',
      0,
      `${up('grc-sub')} && (${up('cluster-manager-cr')} || ${up('multicluster-engine')})`,
      'ready',
    ],
    ['mch-two-of-three', 0, 'object.status.phase == "Running"', 'is false'],
    ['deployment-not-ready', 0, 'object.status.readyReplicas > 0', 'no such key'],
    [
      'deployment-not-ready',
      0,
      'has(object.status.readyReplicas) && object.status.readyReplicas >= object.spec.replicas',
      'does not hold',
    ],
    ['deployment-not-ready', 0, 'object.status.observedGeneration == object.metadata.generation', 'ready'],
    ['non-scalar', 0, hasIp, 'ready'],
    ['non-scalar', 0, 'object.?spec.?ports.orValue("none") == "none"', 'cannot report'],
    ['unmatched-config', 0, hasIp, 'reports nothing'],
    ['failing-manifest', 1, 'true', 'could not apply Endpoints channel'],
    ['unknown-kind', 0, 'true', 'could not apply Widget w'],
    ['forbidden', -1, latest, 'forbidden'],
    ['ssa-conflict', 0, 'true', 'conflict with'],
    ['failed-update', 0, 'object.spec.ports[0].port == 443', 'could not apply'],
    ['stale-generation', 0, 'object.data.k == "old"', 'generation 1 of the work, not yet 2'],
    ['complete-frozen', 0, 'true', 'generation 1 of the work, not yet 2'],
    ['no-status', 0, 'true', 'no agent has reported'],
    ['object-gone', 0, hasIp, 'does not exist'],
    ['read-only', 0, hasIp, 'ready'],
    ['read-only', 1, hasIp, 'does not exist'],
  ];

  test('are all read here', () => {
    const files = readdirSync(upstream('ocm/recorded-status')).sort();
    expect([...new Set(gates.map(([name]) => `${name}.yaml`))].sort()).toEqual(files);
  });

  test.each(gates)('%s, manifest %i: %s', (name, index, expression, want) => {
    const work = recorded(name);
    const verdict = gateThroughWork({ ...refIn(work, index), expression }, work);
    expect(verdict).toEqual(
      want === 'ready' ? { state: want } : { state: 'waiting', reason: expect.stringContaining(want) },
    );
  });

  test('a Deployment that merely exists is not ready', () => {
    const work = recorded('deployment-not-ready');
    expect(workReadiness(work, [], work).state).toBe('waiting');
  });

  test.each([
    ['service-cluster-ip', { object: { spec: { clusterIP: '10.0.37.60' } } }],
    ['object-gone', { absent: expect.stringContaining('does not exist') }],
    ['unmatched-config', { absent: expect.stringContaining('no ManifestWork') }],
  ])('a fact from %s', (name, want) => {
    const work = recorded(name);
    expect(
      readFromWorks([work], {
        type: 'field',
        cluster: 'edge',
        object: refIn(work, 0),
        expression: 'object.spec.clusterIP',
      }),
    ).toMatchObject(want);
  });

  test.each([
    ['service-cluster-ip', []],
    ['failing-manifest', ['Endpoints']],
    ['unknown-kind', ['Widget']],
    ['object-gone', ['Service']],
    ['stale-generation', ['ManifestWork']],
  ])('drift in %s', (name, kinds) => {
    const work = recorded(name);
    expect(workDrift(work, work).map(({ object }) => object.kind)).toEqual(kinds);
  });
});
