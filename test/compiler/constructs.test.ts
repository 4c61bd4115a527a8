import { readFileSync } from 'node:fs';
import { ApiObject, App, Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { expect, test } from 'vitest';
import { z as zod3 } from 'zod/v3';
import { toPlain } from '../../src/constructs/plain.js';
import { Binding, Cluster, Component, Fact, Fleet, mark, Override, Rule, Unit } from '../../src/index.js';
import { LIMITS } from '../../src/syntax/yaml/limits.js';
import { compiled, tryCompile, yaml } from '../support/fleet.js';
import { cluster, configMap } from '../support/objects.js';
import { tempFolder, writeFiles } from '../support/project.js';

const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { p: 'hunter2' } };
const node = { apiVersion: 'v1', kind: 'Node', name: 'n', expression: 'object.spec' };

function threeClusters(props = {}) {
  const fleet = new Fleet({ name: 'demo', ...props });
  for (const [name, region] of [
    ['a', 'eu'],
    ['b', 'eu'],
    ['c', 'us'],
  ])
    new Cluster(fleet, name, { properties: { region } });
  return fleet;
}

function valuesAndBuilds(valueOf) {
  const fleet = threeClusters();
  let builds = 0;
  new Unit(fleet, 'site', {
    clusters: 'all',
    build: (chart, { cluster: view }) => {
      builds++;
      new ApiObject(chart, 'site', configMap('site', { value: valueOf(view) }));
    },
  });
  const result = compiled(fleet);
  return [['a', 'b', 'c'].map((name) => result.objects(name)[0].data.value), builds];
}

test.each([
  ['reads nothing', () => 'x', ['x', 'x', 'x'], 1],
  ['reads a property', (view) => view.property('region'), ['eu', 'eu', 'us'], 2],
  [
    'reads the name in one region only',
    (view) => (view.property('region') === 'us' ? view.name : '-'),
    ['-', '-', 'c'],
    2,
  ],
  [
    'binds the name late, which one more build checks',
    (view) => `${view.late('clusterName')}.${view.late('region')}`,
    ['a.eu', 'b.eu', 'c.us'],
    2,
  ],
  ['encodes a late value', (view) => Buffer.from(view.late('region')).toString('hex'), ['6575', '6575', '7573'], 4],
])('a builder that %s', (_name, valueOf, values, builds) => {
  expect(valuesAndBuilds(valueOf)).toEqual([values, builds]);
});

test('an existing Chart gives what it gives in a cdk8s App, wherever the unit is declared', () => {
  class Web extends Chart {
    constructor(scope, id) {
      super(scope, id, { namespace: 'default' });
      new kplus.Deployment(this, 'web', { containers: [{ image: 'web', portNumber: 80 }] }).exposeViaService();
    }
  }
  const fleet = threeClusters();
  new Unit(new Chart(fleet, 'refactored'), 'web', { clusters: 'all', build: (chart) => new Web(chart, 'app') });
  const [deployment, service] = new Web(new Chart(new App(), 'web'), 'app').toJson();
  expect(compiled(fleet).objects('c')).toEqual([service, deployment]);
});

test("the unit's namespace reaches namespaced objects only, and dependencies keep their order", () => {
  const fleet = threeClusters();
  new Unit(fleet, 'u', {
    clusters: ['a'],
    namespace: 'shop',
    prune: 'never',
    build: (chart) => {
      const add = (kind, apiVersion = 'v1') =>
        new ApiObject(chart, kind, { apiVersion, kind, metadata: { name: 'shop' } });
      add('ConfigMap').addDependency(add('Pod'));
      mark(add('Namespace'), { prune: 'allow' });
    },
  });
  const summary = compiled(fleet)
    .objects('a')
    .map(({ kind, metadata }) => [kind, metadata.namespace, metadata.annotations['fleetc.dev/prune']]);
  expect(summary).toEqual([
    ['Namespace', undefined, 'allow'],
    ['Pod', 'shop', 'never'],
    ['ConfigMap', 'shop', 'never'],
  ]);
  expect(JSON.parse(compiled(fleet).tree()['index/units/a/u.json']).barriers).toEqual(['/ConfigMap/shop/shop']);
});

test('a program can load YAML, and bind and patch it', () => {
  const directory = tempFolder();
  writeFiles(directory, { 'more/f.yaml': yaml(cluster('d'), configMap('c')) });
  const fleet = threeClusters({ directory });
  fleet.load('more');
  new Binding(fleet, 'b', { clusters: 'all', objects: [{ kind: 'ConfigMap' }] });
  new Override(fleet, 'o', { clusters: ['d'], target: { name: 'c' }, merge: { data: { x: 'y' } } });
  const result = compiled(fleet);
  expect([result.objects('a'), result.objects('d')]).toEqual([[configMap('c')], [configMap('c', { x: 'y' })]]);
});

test("every diagnostic of a program comes in one run, at the user's line", () => {
  const fleet = threeClusters();
  const objects = [configMap('c')];
  new Cluster(fleet, 'a'); // input/duplicate-name
  new Cluster(fleet, '../x'); // input/invalid-value
  new Cluster(fleet, 'e', { lables: {} } as never); // input/unknown-field
  new Unit(fleet, 'slip', { clusters: undefined, objects }); // input/invalid-value
  new Binding(fleet, 'b', { clusters: { env: undefined }, units: ['slip'] } as never); // input/invalid-value
  new Unit(fleet, 'nan', { clusters: 'all', objects: [configMap('n', { n: NaN })] }); // unit/build-failed
  new Unit(fleet, 'async', { clusters: 'all', build: async () => undefined }); // unit/build-failed
  const build = (chart) => {
    new kplus.Secret(chart, 's', { stringData: { a: 'b' } }); // secret/literal
  };
  const lacking = (_chart, context) => {
    context.cluster.property('zone'); // unit/build-failed
  };
  const invalid = (chart) => chart.node.addValidation({ validate: () => ['not right'] });
  new Unit(fleet, 'invalid', { clusters: 'all', build: invalid }); // unit/build-failed
  new Unit(fleet, 'secret', { clusters: 'all', build });
  new Unit(fleet, 'lacking', { clusters: 'all', build: lacking });

  const marked = readFileSync(__filename, 'utf8')
    .split('\n')
    .flatMap((text, i) => {
      const code = /; \/\/ (\w+\/[\w-]+)$/.exec(text)?.[1];
      return code ? [`test/compiler/constructs.test.ts:${i + 1} ${code}`] : [];
    });
  expect(tryCompile(fleet).errors.map(({ at, code }) => `${at.file}:${at.line} ${code}`)).toEqual(marked);
});

test("a YAML object does not fall into `default` where its unit's namespace is a function", () => {
  const directory = tempFolder();
  const metadata = { name: 'c', annotations: { 'fleetc.dev/unit': 'u' } };
  writeFiles(directory, { 'c.yaml': yaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata }) });
  const fleet = threeClusters({ directory });
  fleet.load('c.yaml');
  new Unit(fleet, 'u', { clusters: 'all', namespace: (view) => view.property('region') });
  expect(tryCompile(fleet).errors).toMatchObject([{ message: expect.stringContaining('depends on the cluster') }]);
});

test('a rule exempts a cluster by its construct', () => {
  const fleet = threeClusters();
  new Unit(fleet, 'u', { clusters: 'all', objects: [configMap('c')] });
  new Rule(fleet, 'never', { check: () => false, exempt: [{ clusters: [new Cluster(fleet, 'd'), 'a'] }] });
  expect(tryCompile(fleet).errors).toMatchObject([{ code: 'rule/broken', clusters: ['b', 'c'] }]);
});

test('a field without a type is any JSON value, as in YAML', () => {
  const fleet = threeClusters();
  const value = Fact.field('a', node);
  new Unit(fleet, 'u', {
    clusters: ['b'],
    needs: { value },
    objects: ({ facts }) => [configMap('c', { value: JSON.stringify(facts.value) })],
  });
  const lock = { a: { facts: { 'Node n object.spec': { taints: [] } } } };
  expect(compiled(fleet, { lock }).objects('b')[0].data).toEqual({ value: '{"taints":[]}' });
});

test.each([
  ['one object for a list', () => ({ objects: secret }), 'Unit "u": objects is not valid'],
  [
    'one cluster for a list',
    (fleet) => ({ clusters: new Cluster(fleet, 'd') }),
    'Unit "u": clusters cannot be "Cluster:d"',
  ],
  [
    'a type of zod 3',
    () => ({ needs: { n: Fact.field('a', { ...node, type: zod3.string() as never }) } }),
    'the fact "n" of the unit "u" fails: its type is not a schema of zod 4',
  ],
])('%s gets one message', (_, propsIn, message) => {
  const fleet = threeClusters();
  new Unit(fleet, 'u', { clusters: 'all', objects: [configMap('c')], ...propsIn(fleet) } as never);
  expect(tryCompile(fleet).errors.map((error) => error.message)).toEqual([message]);
});

test("a library's expand may be a field", () => {
  class Library extends Component {
    override expand = () => void new Unit(this, 'u', { clusters: this.clusters('all'), objects: [configMap('c')] });
  }
  const fleet = threeClusters();
  new Library(fleet, 'library');
  expect(compiled(fleet).objects('c')).toEqual([configMap('c')]);
});

test('what is declared after synth is an error at its line', () => {
  const fleet = threeClusters({ outdir: tempFolder() });
  fleet.synth();
  expect(() => new Cluster(fleet, 'd')).toThrow(/constructs\.test\.ts:\d+: Cluster "d" is declared after fleet\.synth/);
});

test('an object outside any unit is an error, not less output', () => {
  const fleet = threeClusters();
  new ApiObject(new Chart(fleet, 'loose'), 'c', configMap('c'));
  expect(tryCompile(fleet).errors).toMatchObject([{ code: 'construct/outside-unit' }]);
});

test('a copy is the value whatever its twin, and takes from the twin the branches that are the same', () => {
  const values = [
    ...[{}, [], null, '', 0, '0', { a: null }, { a: {} }, { a: [] }, [[]], [1], [1, 2], { 0: 1 }],
    ...[{ a: 1 }, { b: 1 }, { a: 1, b: 2 }, { b: 2, a: 1 }, { a: 1, b: undefined }, JSON.parse('{"__proto__":{}}')],
  ];
  for (const value of values)
    for (const twin of values) expect(JSON.stringify(toPlain(value, toPlain(twin)))).toBe(JSON.stringify(value));
  const twin = toPlain({ same: { list: [1] }, other: { a: 1 } });
  expect(toPlain({ same: { list: [1] }, other: { a: 2 } }, twin).same).toBe(twin.same);
  expect(toPlain({ same: { list: [1] }, other: { a: 1 } }, twin)).toBe(twin);
});

test('builds share the objects that came out the same, and none that a builder has changed since', () => {
  const fleet = threeClusters();
  const reused = configMap('own');
  new Unit(fleet, 'site', {
    clusters: 'all',
    objects: ({ cluster }) => [configMap('common'), Object.assign(reused, { data: { name: cluster.name } })],
  });
  const objects = compiled(fleet).plan.clusters.map(({ units }) => units[0].objects.map(({ manifest }) => manifest));
  expect(new Set(objects.map(([common]) => common)).size).toBe(1);
  expect(objects.map(([, own]) => own.data.name)).toEqual(['a', 'b', 'c']);
});

test('a faulty object that every build repeats is reported for every cluster', () => {
  const fleet = threeClusters();
  const objects = ({ cluster }) => [{ ...configMap('c'), metadata: {} }, configMap(cluster.name)];
  new Unit(fleet, 'site', { clusters: 'all', objects });
  const errors = tryCompile(fleet).errors.filter(({ code }) => code === 'input/invalid-value');
  expect(errors.flatMap(({ clusters }) => clusters)).toEqual(['a', 'b', 'c']);
});

test('a built value may nest as deeply as a file may, and no deeper', () => {
  const nested = (depth: number): unknown => (depth === 0 ? 'leaf' : { a: nested(depth - 1) });
  expect(toPlain(nested(LIMITS.nesting))).toEqual(nested(LIMITS.nesting));
  expect(() => toPlain(nested(LIMITS.nesting + 1))).toThrow('nests too deeply');
});
