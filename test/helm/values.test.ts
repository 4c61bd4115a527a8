import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Cluster, Fact, Fleet, Unit } from '../../src/index.js';
import { loadYamlFleet } from '../../src/load/yaml-fleet.js';
import { withHelmValues } from '../../src/model/helm-values.js';
import { factKey } from '../../src/model/lock.js';
import { compiled, tryCompile, yamlFleet } from '../support/fleet.js';
import { describeWith } from '../support/needs.js';
import { tempFolder, writeFiles } from '../support/project.js';
import { chart, codes, ECHO, fleetWith, isolate, object, parsed, run } from './support.js';

const valuesOn = (result: any, cluster: string) =>
  JSON.parse(result.object(cluster, 'ConfigMap shop/echo').data.values);
const echoing = (helm: object, files = {}, unit = {}) =>
  yamlFleet({ ...chart(ECHO), ...fleetWith({ helm: { chart: 'chart', ...helm }, ...unit }), ...files });

/** A lock in which every fact that the fleet asks for has this value. */
function lockWith(fleet: any, value: any) {
  const { plan } = compiled(fleet);
  return Object.fromEntries(
    plan.clusters.map(({ cluster, units }) => [
      cluster.name,
      { facts: Object.fromEntries(units[0].entry.facts.map(({ query }) => [factKey(query), value])) },
    ]),
  );
}

describeWith(['helm'], 'Helm values', () => {
  isolate();

  test('layers merge as repeated --values do', () => {
    const files = {
      'chart/values.yaml': 'map: { keep: 1, gone: 2 }\nlist: [1, 2]\nswap: { a: 1 }\n',
      'one.yaml': 'map: { one: yes, gone: ~ }\nlist: [3]\ntext: "0o755"\nbig: 10000000\nswap: ~\n',
      'two.yaml': 'map: { two: "a\\u2028b: #" }\ntime: 12:30\nswap: { b: "{{ .Release.Name }}" }\n',
    };
    const fleet = echoing(
      { valuesFiles: ['one.yaml'], layers: [{ clusters: { env: 'prod' }, valuesFiles: ['two.yaml'] }] },
      files,
    );
    const alone = (...names: string[]) => {
      const flags = names.map((name) => `--values=${join(fleet.directory, name)}`);
      return JSON.parse(parsed(run('helm', 'template', join(fleet.directory, 'chart'), ...flags))[0].data.values);
    };
    const result = compiled(fleet);
    expect(valuesOn(result, 'a')).toEqual(alone('one.yaml', 'two.yaml'));
    expect(valuesOn(result, 'b')).toEqual(alone('one.yaml'));
    expect(valuesOn(result, 'a').map).toEqual({ keep: 1, one: true, two: 'a\u2028b: #' });
    expect(result.warnings).toEqual([]);
  });

  test('templates read properties and facts, in values and in paths', () => {
    const helm = {
      expandTemplates: true,
      values: { uid: '{{ .facts.uid }}', literal: '{{ "{{" }} x }}' },
      layers: [{ clusters: 'all', optional: true, valuesFiles: ['{{ .env }}.yaml'] }],
    };
    const needs = {
      uid: { field: { apiVersion: 'v1', kind: 'Namespace', name: 'shop', expression: 'object.metadata.uid' } },
    };
    const extra = object('v1 ConfigMap', 'beside', '', 'fleetc.dev/unit: app');
    const fleet = echoing(helm, { 'prod.yaml': 'size: 3\n', 'extra.yaml': extra }, { needs });
    expect(compiled(fleet).unit('a', 'app').entry.held).toBeDefined();
    const result = compiled(fleet, { lock: lockWith(fleet, 'x: "1"') });
    expect(valuesOn(result, 'a')).toEqual({ uid: 'x: "1"', literal: '{{ x }}', size: 3 });
    expect(valuesOn(result, 'b').size).toBeUndefined();
    // The path's template matches that file's name too, and it must stay workload.
    expect(result.object('a', 'ConfigMap shop/beside')).toBeDefined();
  });

  test("an object with a misspelt field is not taken for values because a path's template matches its file", () => {
    const layers = [{ clusters: 'all', optional: true, valuesFiles: ['{{ .env }}.yaml'] }];
    const fleet = echoing({ layers }, { 'extra.yaml': object('v1 ConfigMap', 'c').replace('kind', 'knid') });
    expect(tryCompile(fleet).errors).toMatchObject([{ message: expect.stringContaining('kind is missing') }]);
  });

  test('TypeScript computes values from the cluster and facts, and a layer can change the chart', () => {
    const directory = tempFolder();
    writeFiles(directory, { ...chart(ECHO), ...chart({ ...ECHO, 'values.yaml': 'next: true' }, 'next') });
    const fleet = new Fleet({ name: 'demo', directory });
    const [a] = ['a', 'b'].map((name) => new Cluster(fleet, name, { properties: { size: '2' } }));
    new Unit(fleet, 'app', {
      clusters: 'all',
      namespace: 'shop',
      needs: (cluster) => ({ hosts: Fact.ingressHosts(cluster, { namespace: 'shop', name: 'web' }) }),
      helm: {
        chart: 'chart',
        values: ({ cluster, facts }) => ({
          size: Number(cluster.property('size')),
          hosts: facts.hosts,
          unset: undefined,
        }),
        layers: [{ clusters: [a], chart: 'next', values: ({ cluster }) => ({ name: cluster.name }) }],
      },
    });
    const hosts = { hosts: ['a.example'], addresses: [], tls: true };
    const result = compiled(fleet, { lock: lockWith(fleet, hosts) });
    expect(valuesOn(result, 'a')).toEqual({ size: 2, hosts, name: 'a', next: true });
    expect(valuesOn(result, 'b')).toEqual({ size: 2, hosts });
  });

  test.each([
    ['throws', () => JSON.parse('{'), /JSON/],
    ['returns nothing', () => undefined, /not a map/],
    ['returns a date', () => ({ when: new Date(0) }), /when is a Date/],
  ])('a values function that %s is an error on its cluster', (_name, values, message) => {
    const directory = tempFolder();
    writeFiles(directory, chart(ECHO));
    const fleet = new Fleet({ name: 'demo', directory });
    new Unit(fleet, 'app', { clusters: [new Cluster(fleet, 'a')], helm: { chart: 'chart', values: values as never } });
    expect(tryCompile(fleet).errors).toMatchObject([
      { code: 'unit/build-failed', message: expect.stringMatching(message), clusters: ['a'] },
    ]);
  });

  test('a pass can put one more layer on top', () => {
    const model = loadYamlFleet(echoing({ layers: [{ clusters: 'all', values: { a: 1, b: 1 } }] }).directory);
    const layer = { values: { b: 2 }, origin: model.origin };
    const units = model.units.map((unit) => ({ ...unit, sources: withHelmValues(unit.sources, layer)! }));
    expect(valuesOn(compiled({ ...model, units }), 'a')).toEqual({ a: 1, b: 2 });
    expect(withHelmValues([() => () => []], layer)).toBeUndefined();
  });

  test.each([
    ['a layer that matches no cluster', { layers: [{ clusters: { env: 'prd' }, values: {} }] }, 'select/no-cluster'],
    ['a layer for an unknown cluster', { layers: [{ clusters: ['c'], values: {} }] }, 'select/unknown-cluster'],
    ['a missing values file', { valuesFiles: ['nope.yaml'] }, 'helm/no-values-file'],
    ['a missing property', { expandTemplates: true, values: { a: '{{ .nope }}' } }, 'template/failed'],
    ['a broken template in a path', { valuesFiles: ['{{ .env'] }, 'template/failed'],
    ['a misspelt field', { value: {} }, 'input/unknown-field'],
    ['a remote chart', { chart: 'oci://registry.example.com/app' }, 'input/invalid-value'],
    ['a missing chart', { chart: 'nope' }, 'helm/no-chart'],
  ])('%s is one error', (_name, helm, code) => {
    expect(codes(tryCompile(echoing(helm)).errors)).toEqual([code]);
  });

  test('keys that the chart does not know get a warning at their line, and no others do', () => {
    const files = {
      ...chart({
        'Chart.yaml': `apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{ name: db, version: 1.0.0, alias: store, condition: store.enabled }]`,
        'values.yaml': 'replicas: 1\nimage: { repository: x, tag: a }\nlabels: {}\nresources: { limits: { cpu: 1 } }\n',
        'values.schema.json': '{ "properties": { "inSchema": {} } }',
        'templates/a.yaml': object(
          'v1 ConfigMap',
          'a',
          '# {{ .Values.image.tag }} {{ .Values.undeclared }} {{ toJson .Values.resources }}',
        ),
      }),
      ...chart(
        { 'Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0', 'values.yaml': 'size: 1' },
        'chart/charts/db',
      ),
      'known.yaml': `labels: { any: x }\nresources: { requests: { cpu: 1 }, limits: { gpu: 1 } }\nundeclared: 1\ninSchema: 1\nglobal: { x: 1 }\nstore: { size: 2, enabled: true }\nlisted: { deep: 1 }`,
      'slips.yaml': 'replicsa: 2\ntag: b\nimage:\n  tga: b\nstore: { sise: 2 }\nresources: { limts: {} }\n',
    };
    const helm = { chart: 'chart', valuesFiles: ['known.yaml', 'slips.yaml'], knownValues: ['listed.deep'] };
    const { warnings } = compiled(yamlFleet({ ...files, ...fleetWith({ helm }) }));
    expect(
      warnings.map(({ at, message }) => `${at.file.split('/').pop()}:${at.line} ${message.split(' ').pop()}`),
    ).toEqual([
      'slips.yaml:1 replicsa',
      'slips.yaml:2 tag',
      'slips.yaml:4 image.tga',
      'slips.yaml:5 store.sise',
      'slips.yaml:6 resources.limts',
    ]);
    expect(warnings[0].fix).toContain('did you mean "replicas"?');
  });

  test('an image tag written as a number is refused', () => {
    const values =
      'image:\n  tag: 1.30\nsidecars: [{ repository: x, tag: 2.0 }]\nimageTag: 7\nvlan: { tag: 100 }\nok: { image: { tag: "1.30" }, vlanTag: 5 }';
    const { errors } = tryCompile(
      echoing({ valuesFiles: ['v.yaml'], knownValues: ['ok.vlanTag'] }, { 'v.yaml': values }),
    );
    expect(errors.map(({ code, at }) => `${code} ${at.line}`)).toEqual(
      [2, 3, 4].map((line) => `helm/numeric-tag ${line}`),
    );
  });
});
