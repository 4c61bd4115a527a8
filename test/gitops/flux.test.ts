import { describe, expect, test } from 'vitest';
import { fluxCanCheck, toFluxCel } from '../../src/emit/flux/cel.js';
import { healthFields } from '../../src/emit/flux/health.js';
import { marks, SecretReference, Unit, type FleetProps } from '../../src/index.js';
import { gateReadiness } from '../../src/kube/readiness/gate.js';
import { refOf } from '../../src/model/manifest.js';
import { evaluateCel } from '../../src/syntax/cel.js';
import { compiled, tryCompile } from '../support/fleet.js';
import { configMap, deployment, documents, fleetWith, gateOn, namespace } from './support.js';

const F = 'kustomize.toolkit.fluxcd.io';
const flux = (props?: FleetProps) => fleetWith({ delivery: 'flux' }, props);
const specIn = (tree: Record<string, string>, unit: string) =>
  documents(tree[`flux/clusters/one/demo.${unit}.yaml`])[0].spec;
const annotationsIn = (tree: Record<string, string>, unit: string) =>
  documents(tree[`clusters/one/${unit}/manifests.yaml`]).map(({ metadata }) => metadata.annotations ?? {});
const pod = (serviceAccountName?: string, annotations?: Record<string, string>) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'probe', annotations },
  spec: { serviceAccountName, restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/probe:1' }] },
});
const job = (spec: object, annotations?: Record<string, string>) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'seed', annotations },
  spec: { template: { spec: pod().spec }, ...spec },
});

test('a unit is a Kustomization that waits for its stated and inferred edges', () => {
  const fleet = flux({ flux: { interval: '1h', gitSecret: 'deploy-key' } });
  new Unit(fleet, 'space', { clusters: 'all', objects: [namespace('shop')] });
  new Unit(fleet, 'base', { clusters: 'all', objects: [configMap('a')] });
  const inShop = { ...configMap('b'), metadata: { name: 'b', namespace: 'shop' } };
  new Unit(fleet, 'app', { clusters: 'all', after: ['base'], timeout: '1m30s', objects: [inShop] });
  const tree = compiled(fleet).tree();
  expect(specIn(tree, 'app')).toEqual({
    sourceRef: { kind: 'GitRepository', name: 'fleetc-demo' },
    path: './dist/demo/flux/units/one/app',
    dependsOn: [{ name: 'fleetc-demo' }, { name: 'demo.base' }, { name: 'demo.space' }],
    ...{ interval: '1h', retryInterval: '1m', timeout: '90s', prune: true, wait: true },
  });
  const [source, root] = documents(tree['flux/clusters/one/bootstrap.yaml']);
  expect(source.spec.secretRef).toEqual({ name: 'deploy-key' });
  expect(root.spec).toMatchObject({ path: './dist/demo/flux/clusters/one', prune: true, deletionPolicy: 'Orphan' });
});

test('marks carry over, and a Namespace is never pruned unless it says so', () => {
  const fleet = flux();
  const objects = [
    namespace('a'),
    namespace('b', marks({ prune: 'allow' })),
    configMap('c', marks({ createOnly: true, prune: 'never' })),
    configMap('d', marks({ replace: true })),
    configMap('e.conf', marks({ ignoreFields: ['/data/a'], createOnly: ['/data/b'] })),
  ];
  new Unit(fleet, 'app', { clusters: 'all', objects });
  const tree = compiled(fleet).tree();
  expect(
    annotationsIn(tree, 'app').map((each) => [each[`${F}/prune`], each[`${F}/ssa`], each[`${F}/force`]].join()),
  ).toEqual(['disabled,,', ',,', 'disabled,IfNotPresent,', ',,enabled', ',,']);
  expect(specIn(tree, 'app').ignore).toEqual([
    { target: { kind: 'ConfigMap', namespace: 'default', name: 'e\\.conf' }, paths: ['/data/a', '/data/b'] },
  ]);
});

test('a placeholder is left out, or ignored where the object needs it', () => {
  const fleet = flux();
  const clientConfig = { service: { name: 'hook', namespace: 'default' } };
  const webhook = { name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], clientConfig };
  const objects = [
    {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'sum' },
      aggregationRule: {},
      rules: [],
    },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'tls', annotations: { 'fleetc.dev/allow-literal-secret': 'true' } },
      stringData: { 'tls.crt': '' },
    },
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'hook' },
      webhooks: [{ ...webhook, clientConfig: { ...clientConfig, caBundle: 'Cg==' } }],
    },
  ];
  new Unit(fleet, 'app', { clusters: 'all', objects });
  const tree = compiled(fleet).tree();
  const [role, secret, hook] = documents(tree['clusters/one/app/manifests.yaml']);
  expect([role.rules, secret.stringData, hook.webhooks]).toEqual([undefined, { 'tls.crt': '' }, [webhook]]);
  expect(specIn(tree, 'app').ignore).toEqual([
    { target: { kind: 'Secret', namespace: 'default', name: 'tls' }, paths: ['/data/tls.crt'] },
  ]);
});

test('only a unit with a SOPS Secret is decrypted', () => {
  const fleet = flux({ flux: { sopsSecret: 'age' } });
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 's' },
    data: { a: 'ENC[x]' },
    sops: { mac: 'x' },
  };
  new Unit(fleet, 'secret', { clusters: 'all', objects: [secret] });
  new Unit(fleet, 'plain', { clusters: 'all', objects: [configMap('a')] });
  const tree = compiled(fleet).tree();
  expect(specIn(tree, 'secret').decryption).toEqual({ provider: 'sops', secretRef: { name: 'age' } });
  expect(specIn(tree, 'plain').decryption).toBeUndefined();
});

test('refuses an object that Flux would drop', () => {
  const fleet = flux();
  new Unit(fleet, 'app', {
    clusters: 'all',
    objects: [configMap('a', { 'config.kubernetes.io/local-config': 'true' })],
  });
  expect(tryCompile(fleet).errors).toMatchObject([{ code: 'flux/cannot-express' }]);
});

test('long names fit a label and stay apart', () => {
  const fleet = flux();
  for (const end of 'ab') new Unit(fleet, `${'x'.repeat(80)}${end}`, { clusters: 'all', objects: [configMap(end)] });
  const names = Object.entries(compiled(fleet).tree())
    .filter(([path]) => path.startsWith('flux/clusters/one/demo.'))
    .map(([, text]) => documents(text)[0].metadata.name);
  expect(names.map((name) => name.length)).toEqual([63, 63]);
  expect(new Set(names).size).toBe(2);
});

describe('retire', () => {
  const retired = (retire: 'delete' | 'orphan') => {
    const fleet = fleetWith({ delivery: 'flux', retire });
    new Unit(fleet, 'operator', { clusters: 'all', objects: [configMap('a')] });
    const readyWhen = [gateOn(configMap('elsewhere'), 'object.data.a == "b"')];
    new Unit(fleet, 'app', { clusters: 'all', after: ['operator'], readyWhen, objects: [configMap('b')] });
    return compiled(fleet).tree();
  };

  test('deletion builds nothing, in reverse order, and waits for no gate', () => {
    const tree = retired('delete');
    const [app, operator] = [specIn(tree, 'app'), specIn(tree, 'operator')];
    expect([app.dependsOn, operator.dependsOn]).toEqual([
      [{ name: 'fleetc-demo' }],
      [{ name: 'fleetc-demo' }, { name: 'demo.app' }],
    ]);
    expect(app).toMatchObject({ path: './dist/demo/flux/units/one/_empty', prune: true });
    expect(app.healthChecks).toBeUndefined();
    expect(documents(tree['flux/units/one/_empty/kustomization.yaml'])[0].resources).toEqual([]);
    expect(Object.keys(tree).filter((path) => path.startsWith('clusters/'))).toEqual(['clusters/one/.keep']);
  });

  test('orphaning marks both the objects and their Kustomization', () => {
    const tree = retired('orphan');
    expect(specIn(tree, 'app')).toMatchObject({ prune: false, deletionPolicy: 'Orphan' });
    expect(annotationsIn(tree, 'app')).toEqual([{ [`${F}/prune`]: 'disabled' }]);
  });
});

test.each([
  ['object.status.phase == "object.x"', 'status.phase == "object.x"'],
  ['object . spec.a > object.status.a', 'spec.a > status.a'],
  ['has(object.status) && has(object.status.a)', '(status != null) && has(status.a)'],
  ['object.status.c.exists(c, c.g == object.metadata.generation)', 'status.c.exists(c, c.g == metadata.generation)'],
  ['object.status.ok // so it says', 'status.ok // so it says\n'],
  ['!has(object.status)', undefined],
  ['size(object) > 3', undefined],
  ['object["status"].ok', undefined],
  ['object.spec.list.all(status, status == object.status.a)', undefined],
])('the gate %s is %j in Flux', (source, expected) => expect(toFluxCel(source)).toBe(expected));

describe('health checks', () => {
  /** Flux's order: an error in either expression means waiting. */
  function verdict(check: any, object: any) {
    const [failed, current] = [check.failed ?? 'false', check.current].map((source) => evaluateCel(source, object));
    if ('error' in failed!) return 'waiting';
    if (failed!.value) return 'failed';
    return 'value' in current! && current.value ? 'ready' : 'waiting';
  }
  const fields = (objects: any[], gates: any[]): any => healthFields(objects.map(refOf), gates);
  const [web, api] = [deployment('web'), deployment('api')];
  const counts = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
  const up = { observedGeneration: 1, ...counts, conditions: [{ type: 'Available', status: 'True' }] };

  test.each([
    ['the gate and its own health hold', web, { ...up, open: true }, 'ready'],
    ['the gate is closed', web, { ...up, open: false }, 'waiting'],
    ['the gate is open too early', web, { observedGeneration: 1, open: true }, 'waiting'],
    ['the failure holds', web, { ...up, open: false, error: 'x' }, 'failed'],
    ['the gate and the failure both hold', web, { ...up, open: true, error: 'x' }, 'failed'],
    ['another of the kind is healthy', api, up, 'ready'],
    ['another of the kind is not', api, { ...up, availableReplicas: 1 }, 'waiting'],
  ])('%s', (_name, object, status, expected) => {
    const { wait, healthCheckExprs } = fields(
      [web, api],
      [gateOn(web, 'object.status.open', 'object.status.error != ""')],
    );
    expect([wait, healthCheckExprs.length]).toEqual([true, 1]);
    expect(verdict(healthCheckExprs[0], { ...object, status })).toBe(expected);
  });

  test.each([
    'object.status.error != ""',
    '!(object.status.error == "") || (object.status.n + 1) > (2) // too many (',
    'object.status.error == ":)" || !(object.status.n < 2 && object.status.error == "")',
    'has(object.status.deep.er) && object.status.deep["er"]',
    'object.status.list.exists(c, c.type == "Bad" && c.reason in ["x"])',
    '!object.status.list.all(c, c.reason != "x")',
    'size(object.status.list.filter(c, c.type == "Bad" && c.reason == "x")) > 0',
    'object.status.list[1].reason == "x"',
    '!has(object.status.list[0].reason)',
    'object.status.list[size(object.status.list) / 2].type == "Bad"',
    '(has(object.status.error) ? object.status.error : object.status.list[0].type) != "Good"',
    'object.status.?error.orValue("") != ""',
  ])('the failure %s is judged as the applier judges it', (failure) => {
    const queue = { apiVersion: 'example.com/v1', kind: 'Queue', metadata: { name: 'q' } };
    const gate = gateOn(queue, 'object.status.open', failure);
    const [check] = fields([queue], [gate]).healthCheckExprs;
    const [good, bad] = [{ type: 'Good' }, { type: 'Bad', reason: 'x' }];
    const states = [
      ...[{}, { error: '' }, { error: 'x' }, { n: 1 }, { n: 2 }, { deep: {} }, { deep: { er: true } }],
      ...[[], [good], [bad], [good, bad], [{ type: 'Bad' }, bad]].map((list) => ({ list })),
    ];
    const live: any[] = [true, false].flatMap((open) =>
      states.map((more) => ({ ...queue, status: { open, ...more } })),
    );
    const expected = live.map((object) => gateReadiness(gate, object).state);
    expect(live.map((object) => verdict(check, object))).toEqual(expected);
    expect(new Set(expected).size).toBe(3);
  });

  test('a failure that reads a field which a ready object may lack is left to a latched fact', () => {
    expect(fluxCanCheck(gateOn(web, 'object.spec.replicas > 0', 'object.status.error != ""'))).toBe(false);
  });

  test('a gate on an object that is not delivered lists every object', () => {
    const { wait, healthChecks } = fields([web], [gateOn(configMap('made'), 'object.data.a == "b"')]);
    expect(wait).toBeUndefined();
    expect(healthChecks.map(({ name }: any) => name)).toEqual(['web', 'made']);
  });

  const widget = (name: string) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name, namespace: 'default' },
  });

  test('a gated custom resource must be ready by its conditions too', () => {
    const [check] = fields([widget('a')], [gateOn(widget('a'), 'object.status.open')]).healthCheckExprs;
    const states = [undefined, null, [{ type: 'Ready', status: 'True' }], [{ type: 'Ready', status: 'False' }]];
    const verdicts = states.map((conditions) => verdict(check, { ...widget('a'), status: { open: true, conditions } }));
    expect(verdicts).toEqual(['ready', 'ready', 'ready', 'waiting']);
  });

  test('its siblings are left to Flux, in a Kustomization of their own, since they may have no status', () => {
    const fleet = flux();
    const readyWhen = [gateOn(widget('a'), 'object.status.open')];
    new Unit(fleet, 'widgets', { clusters: 'all', readyWhen, objects: [widget('a'), widget('b')] });
    new Unit(fleet, 'app', { clusters: 'all', after: ['widgets'], objects: [configMap('c')] });
    const tree = compiled(fleet).tree();
    const [main, checker] = documents(tree['flux/clusters/one/demo.widgets.yaml']);
    // Any read of a null status fails, as it does in Flux where there is none.
    expect(verdict(main.spec.healthCheckExprs[0], { ...widget('b'), status: null })).toBe('ready');
    expect(checker.spec).toMatchObject({
      path: './dist/demo/flux/units/one/_empty',
      healthChecks: [refOf(widget('b'))],
    });
    expect(checker.spec.dependsOn).toContainEqual({ name: 'demo.widgets' });
    expect(checker.spec.healthCheckExprs).toBeUndefined();
    expect(tree['flux/units/one/_empty/kustomization.yaml']).toBeDefined();
    expect(specIn(tree, 'app').dependsOn).toContainEqual({ name: checker.metadata.name });
  });

  test('create-only objects and referenced Secrets are named, since wait would pass them over', () => {
    const fleet = flux({ secretStore: { name: 'vault' } });
    const secrets = [
      SecretReference.manifest({ name: 'licence', existing: true }),
      SecretReference.manifest({ name: 'db', data: { password: { key: 'db' } } }),
    ];
    new Unit(fleet, 'once', { clusters: 'all', objects: [job({}, marks({ createOnly: true })), configMap('a')] });
    new Unit(fleet, 'secrets', { clusters: 'all', objects: secrets });
    const tree = compiled(fleet).tree();
    const named = (unit: string) =>
      specIn(tree, unit)
        .healthChecks.map(({ kind, name }: any) => `${kind} ${name}`)
        .sort();
    expect(named('once')).toEqual(['ConfigMap a', 'Job seed']);
    expect(named('secrets')).toEqual(['ExternalSecret db', 'Secret db', 'Secret licence']);
    expect([specIn(tree, 'once').wait, specIn(tree, 'secrets').wait]).toEqual([undefined, undefined]);
  });

  test('a claim that awaits its first pod holds nothing back, and one that awaits its volume does', () => {
    const claim = (annotations?: object) => ({
      ...{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'data', annotations } },
      ...{ spec: { storageClassName: 'disk' }, status: { phase: 'Pending' } },
    });
    const [check] = fields([claim()], []).healthCheckExprs;
    const live = [claim(), claim({ 'volume.kubernetes.io/storage-provisioner': 'disk.example.com' })];
    expect(live.map((object) => verdict(check, object))).toEqual(['ready', 'waiting']);
  });

  test('a Pod that has failed is not healthy', () => {
    const [check] = fields([pod()], []).healthCheckExprs;
    expect(['Failed', 'Succeeded'].map((phase) => verdict(check, { ...pod(), status: { phase } }))).toEqual([
      'failed',
      'ready',
    ]);
  });
});

describe('what Flux would never get through', () => {
  const object = (type: string, name: string, spec?: object) => {
    const [apiVersion, kind] = type.split(' ');
    return { apiVersion, kind, metadata: { name }, ...(spec && { spec }) };
  };
  const found = (unit: object) => {
    const fleet = flux();
    new Unit(fleet, 'app', { clusters: 'all', ...unit });
    return tryCompile(fleet).report.diagnostics.filter(({ code }) => code.startsWith('flux/'));
  };
  const account = object('v1 ServiceAccount', 'probe');
  const service = { name: 'hook', namespace: 'default' };
  const schema = { openAPIV3Schema: { type: 'object' } };
  const converted = [
    object('v1 Service', 'hook', { ports: [{ port: 443 }] }),
    object('apiextensions.k8s.io/v1 CustomResourceDefinition', 'queues.example.com', {
      ...{ group: 'example.com', scope: 'Namespaced', names: { kind: 'Queue', plural: 'queues' } },
      versions: ['v1', 'v2'].map((name) => ({ name, served: true, storage: name === 'v2', schema })),
      conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig: { service } } },
    }),
  ];
  const api = { group: 'example.com', version: 'v1', service, groupPriorityMinimum: 1, versionPriority: 1 };
  const template = { crd: { spec: { names: { kind: 'Owners' } } } };

  test.each([
    ['a Pod beside its account', [account, pod('probe')], ['error']],
    ['the same, about to be moved', [account, pod('probe', marks({ prune: 'never' }))], ['warning']],
    ['a Pod whose account is elsewhere', [account, pod('other')], []],
    ['a Job beside its account', [account, job({ template: { spec: { ...pod('probe').spec } } })], []],
    ['an object beside its converter', [...converted, object('example.com/v1 Queue', 'q')], ['error']],
    ['an object that needs no conversion', [...converted, object('example.com/v2 Queue', 'q')], []],
    [
      'an object beside its APIService',
      [object('apiregistration.k8s.io/v1 APIService', 'v1.example.com', api), object('example.com/v1 Queue', 'q')],
      ['error'],
    ],
    [
      'a constraint beside its template',
      [
        object('templates.gatekeeper.sh/v1 ConstraintTemplate', 'owners', template),
        object('constraints.gatekeeper.sh/v1beta1 Owners', 'all'),
      ],
      ['error'],
    ],
  ])('%s', (_name, objects, severities) => {
    expect(found({ objects })).toMatchObject(severities.map((severity) => ({ severity, code: 'flux/dry-run' })));
  });

  test('a Job that expires would run again', () => {
    expect(found({ objects: [job({ ttlSecondsAfterFinished: 0 })] })).toMatchObject([{ severity: 'warning' }]);
  });

  test('a gate that cel-go cannot evaluate is named, and holds what comes after', () => {
    const fleet = flux();
    const readyWhen = [gateOn(configMap('a'), 'cel.bind(d, object.data, d.a == "b")')];
    new Unit(fleet, 'first', { clusters: 'all', readyWhen, objects: [configMap('a')] });
    new Unit(fleet, 'second', { clusters: 'all', after: ['first'], objects: [configMap('b')] });
    const result = compiled(fleet);
    expect(result.report.diagnostics.find(({ code }) => code === 'flux/gate-not-checked')?.message).toContain(
      'cel.bind()',
    );
    expect(specIn(result.tree(), 'first').healthCheckExprs).toBeUndefined();
    expect(result.tree()['flux/clusters/one/demo.second.yaml']).toBeUndefined();
  });
});

describe('wiringPatches', () => {
  const patched = (...wiringPatches: NonNullable<FleetProps['wiringPatches']>) => {
    const fleet = flux({ wiringPatches });
    for (const name of ['app', 'db']) new Unit(fleet, name, { clusters: 'all', objects: [configMap(name)] });
    return fleet;
  };

  test('reach the source, the root and one unit', () => {
    const tree = compiled(
      patched(
        { target: { kind: 'GitRepository' }, merge: { spec: { recurseSubmodules: true, sparseCheckout: null } } },
        { target: { kind: 'Kustomization', root: true }, merge: { spec: { interval: '2m' } } },
        { target: { kind: 'Kustomization', unit: 'db' }, merge: { spec: { suspend: true } } },
      ),
    ).tree();
    const [source, root] = documents(tree['flux/clusters/one/bootstrap.yaml']);
    expect([source.spec.recurseSubmodules, source.spec.sparseCheckout, root.spec.interval]).toEqual([
      true,
      undefined,
      '2m',
    ]);
    expect([specIn(tree, 'app').suspend, specIn(tree, 'db').suspend]).toEqual([undefined, true]);
  });

  test.each([
    [{ kind: 'Kustomization', unit: 'nothing' }, 'gitops/patch-no-match'],
    [{ kind: 'Kustomization', root: true }, 'flux/cannot-express'],
  ] as const)('refuse wait on %j', (target, code) => {
    expect(tryCompile(patched({ target, merge: { spec: { wait: true } } })).errors).toMatchObject([{ code }]);
  });
});
