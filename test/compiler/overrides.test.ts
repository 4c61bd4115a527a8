import { expect, test } from 'vitest';
import { compiled, kind, tryCompile, yaml, yamlFleet } from '../support/fleet.js';
import { kubectlPatch } from '../support/kubectl.js';
import { describeWith } from '../support/needs.js';
import { bindAll, cluster, configMap, crd, deployment } from '../support/objects.js';

const env = (...names) => names.map((name) => ({ name, value: name }));
const WEB = deployment(
  'web',
  [
    {
      name: 'main',
      image: 'localhost:5000/web:1.0@sha256:abc',
      args: ['a', 'b'],
      env: env('A', 'B', 'C'),
      ports: [{ containerPort: 80 }],
    },
    { name: 'proxy', image: 'proxy' },
  ],
  { labels: { team: 'shop' }, finalizers: ['example.com/a'] },
);
const CLUSTERS = [cluster('paris', { env: 'prod' }, { properties: { tag: '2.0' } }), cluster('test', { env: 'test' })];
const override = (name, spec) =>
  kind('Override', name, { clusters: { env: 'prod' }, target: { kind: 'Deployment' }, ...spec });
const fleetWith = (...documents) =>
  yamlFleet({ 'f.yaml': yaml(...CLUSTERS, bindAll('default'), WEB, configMap('other'), ...documents) });
const patched = (...overrides) => compiled(fleetWith(...overrides)).object('paris', 'Deployment default/web');
const inPod = (spec) => ({ spec: { template: { spec } } });
const inMain = (fields) => inPod({ containers: [{ name: 'main', ...fields }] });

describeWith(['kubectl'], 'a strategic merge gives what kubectl gives', () => {
  test.each(
    Object.entries({
      'changes one item of a keyed list': inMain({ env: [{ name: 'B', value: 'new' }] }),
      'adds items': inMain({ env: env('Z', 'Y') }),
      'adds and reorders items': inMain({ env: env('C', 'Z', 'A') }),
      'deletes an item': inPod({ containers: [{ name: 'proxy', $patch: 'delete' }] }),
      'replaces a keyed list': inMain({ env: [...env('Z'), { $patch: 'replace' }] }),
      'replaces a list without a key': inMain({ args: ['c'] }),
      'merges ports by number': inMain({ ports: [{ containerPort: 80, name: 'http' }] }),
      'removes a field with null': inMain({ args: null }),
      'replaces a map': { metadata: { labels: { $patch: 'replace', only: 'this' } } },
      'retains listed keys': { metadata: { labels: { $retainKeys: ['only'], only: 'this' } } },
      'unites a set': { metadata: { finalizers: ['example.com/b', 'example.com/a'] } },
      'takes from a set': { metadata: { '$deleteFromPrimitiveList/finalizers': ['example.com/a'] } },
    }),
  )('%s', (_name, merge) => {
    expect(patched(override('o', { merge }))).toEqual(kubectlPatch(yaml(WEB), merge, 'strategic'));
  });
});

test('merges a custom list by the keys of its CRD, and replaces any other', () => {
  const items = { type: 'object', properties: { id: { type: 'string' }, size: { type: 'integer' } } };
  const keyed = { type: 'array', items, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] };
  const definition = crd('Cache', 'caches', { type: 'object', properties: { keyed, plain: { type: 'array', items } } });
  const cache = {
    apiVersion: 'example.com/v1',
    kind: 'Cache',
    metadata: { name: 'c' },
    spec: { keyed: [{ id: 'a' }, { id: 'b' }], plain: [{ id: 'a' }] },
  };
  const merge = { spec: { keyed: [{ id: 'b', size: 2 }], plain: [{ id: 'b' }] } };
  const result = compiled(fleetWith(definition, cache, override('o', { target: { kind: 'Cache' }, merge })));
  expect(result.object('paris', 'Cache default/c').spec).toEqual({
    keyed: [{ id: 'a' }, { id: 'b', size: 2 }],
    plain: [{ id: 'b' }],
  });
});

test.each([
  ['localhost:5000/web:2.0', 'localhost:5000/web:2.0'],
  [{ name: 'localhost:5000/web', digest: 'sha256:def' }, 'localhost:5000/web@sha256:def'],
  [{ name: 'localhost:5000/web', newName: 'mirror/web' }, 'mirror/web:1.0@sha256:abc'],
])('the image %j changes only the containers that run it', (image, want) => {
  const { containers } = patched(override('o', { target: undefined, image })).spec.template.spec;
  expect(containers.map((container) => container.image)).toEqual([want, 'proxy']);
});

test('short forms and JSON patches change the chosen clusters only, and leave selectors alone', () => {
  const jsonPatch = [{ op: 'add', path: '/spec/paused', value: true }];
  const result = compiled(
    fleetWith(override('o', { replicas: 0, labels: { team: null, tier: 'a' }, annotations: { note: 'x' }, jsonPatch })),
  );
  const metadata = { ...WEB.metadata, labels: { tier: 'a' }, annotations: { note: 'x' } };
  expect(result.object('paris', 'Deployment default/web')).toEqual({
    ...WEB,
    metadata,
    spec: { ...WEB.spec, replicas: 0, paused: true },
  });
  expect(result.object('test', 'Deployment default/web')).toEqual(WEB);
});

test('overrides apply by priority, then name, and each is recorded', () => {
  const overrides = [
    override('a', { replicas: 3, priority: 1 }),
    override('c', { replicas: 2 }),
    override('b', { replicas: 1 }),
  ];
  const unit = compiled(fleetWith(...overrides)).unit('paris', 'default');
  const history = [];
  for (let at = unit.objects[1]; at.change; at = at.change.before)
    history.unshift([at.change.by.what, at.manifest.spec.replicas]);
  expect(history).toEqual([
    ['Override "b"', 1],
    ['Override "c"', 2],
    ['Override "a"', 3],
  ]);
  expect(unit.bindings.map(({ what }) => what)).toEqual(['Binding "all"']);
});

test("an override can use the cluster's properties", () => {
  const { containers } = patched(override('o', { expandTemplates: true, image: { name: 'proxy', tag: '{{ .tag }}' } }))
    .spec.template.spec;
  expect(containers[1].image).toBe('proxy:2.0');
});

test.each([
  [{ target: { kind: 'Deploymnet' }, replicas: 1 }, 'override/no-match', 'did you mean "Deployment"'],
  [{ clusters: { env: 'prdo' }, replicas: 1 }, 'select/no-cluster', 'did you mean "prod"'],
  [{ image: 'nginx:1' }, 'override/no-match', 'correct it'],
  [{ target: { name: 'other' }, replicas: 1 }, 'override/no-match', 'correct it'],
])('%j is an error unless optional', (spec, code, fix) => {
  expect(tryCompile(fleetWith(override('o', spec))).errors).toMatchObject([
    { code, fix: expect.stringContaining(fix) },
  ]);
  expect(patched(override('o', { ...spec, optional: true }))).toEqual(WEB);
});

test.each([
  [{ jsonPatch: [{ op: 'replace', path: '/spec/nope/x', value: 1 }] }, '/spec/nope/x'],
  [{ jsonPatch: [{ op: 'add', path: '/__proto__/x', value: 1 }] }, '__proto__'],
  [{ merge: { metadata: { name: 'renamed' } } }, 'namespace or name'],
  [{ merge: inPod({ containers: [{ image: 'x' }] }) }, 'lacks its merge key'],
  [{ merge: inPod({ tolerations: [{ key: { $patch: 'delete' } }] }) }, 'replaced whole'],
  [{ merge: { spec: { strategy: { $retainKeys: ['tpye'], type: 'Recreate' } } } }, '$retainKeys lacks'],
])('%j fails with the reason', (spec, words) => {
  expect(tryCompile(fleetWith(override('o', spec))).errors).toMatchObject([
    { code: 'override/failed', message: expect.stringContaining(words) },
  ]);
});

test('a misspelt container is refused, whether the merge changes or deletes it', () => {
  const errors = (container, more?) =>
    tryCompile(fleetWith(override('o', { merge: inPod({ containers: [container] }), ...more }))).errors;
  expect(errors({ name: 'mian', args: ['c'] })).toMatchObject([
    { code: 'override/failed', fix: expect.stringContaining('did you mean "main"?') },
  ]);
  expect(errors({ name: 'porxy', $patch: 'delete' })).toMatchObject([
    { code: 'override/no-match', message: expect.stringContaining('no target has what it deletes') },
  ]);
  expect(errors({ name: 'porxy', $patch: 'delete' }, { optional: true })).toEqual([]);
  expect(errors({ name: 'sidecar', image: 'sidecar:1' })).toEqual([]);
  expect(errors({ name: 'proxy', image: 'proxy' })).toEqual([]);
});

test.each([
  [
    'a container',
    (name) =>
      inPod({
        containers: [
          { name: 'main', tty: true },
          { name, $patch: 'delete' },
        ],
      }),
    'proxy',
  ],
  ['one of two items', (name) => inMain({ env: ['A', name].map((name) => ({ name, $patch: 'delete' })) }), 'B'],
  ['a map', (name) => ({ metadata: { [name]: { $patch: 'delete' } }, spec: { paused: true } }), 'labels'],
  ['a value of a set', (name) => ({ metadata: { '$deleteFromPrimitiveList/finalizers': [name] } }), 'example.com/a'],
])('deleting %s by a misspelt name is refused, whatever else the merge does', (_what, merge, name) => {
  const errors = (spec) => tryCompile(fleetWith(override('o', spec))).errors.map(({ code }) => code);
  expect(errors({ merge: merge(name) })).toEqual([]);
  expect(errors({ merge: merge(`${name}x`) })).toEqual(['override/no-match']);
  expect(errors({ merge: merge(`${name}x`), optional: true })).toEqual([]);
});

test('a deletion needs only one target that has what it names', () => {
  const merge = inPod({ containers: [{ name: 'proxy', $patch: 'delete' }] });
  const plain = deployment('plain', [{ name: 'main', image: 'plain:1' }]);
  expect(patched(plain, override('o', { merge })).spec.template.spec.containers).toMatchObject([{ name: 'main' }]);
});

describeWith(['kubectl'], 'deleting a port', () => {
  test('takes it for every protocol, as kubectl does', () => {
    const ports = [
      { containerPort: 53, protocol: 'TCP' },
      { containerPort: 53, protocol: 'UDP' },
      { containerPort: 80 },
    ];
    const dns = deployment('dns', [{ name: 'main', image: 'dns:1', ports }]);
    const merge = inMain({ ports: [{ containerPort: 53, $patch: 'delete' }] });
    const result = compiled(fleetWith(dns, override('o', { target: { name: 'dns' }, merge })));
    expect(result.object('paris', 'Deployment default/dns')).toEqual(kubectlPatch(yaml(dns), merge, 'strategic'));
  });
});

test('a schema error is reported where the field was set', () => {
  const faulty = deployment('web', [{ name: 'main', image: 'web:1', tty: 'no' }]);
  const merge = inPod({ containers: [{ name: 'first', image: 'first:1', stdin: 'no' }] });
  const files = { 'f.yaml': yaml(...CLUSTERS, bindAll('default'), faulty), 'o.yaml': yaml(override('o', { merge })) };
  const places = tryCompile(yamlFleet(files)).errors.map(({ at }) => {
    const file = at.file.slice(-'f.yaml'.length);
    return `${file} ${files[file].split('\n')[at.line - 1].trim()}`;
  });
  expect(new Set(places)).toEqual(new Set(['f.yaml tty: "no"', 'o.yaml stdin: "no"']));
});
