import { readdirSync, readFileSync, statSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeEach, expect, test, vi } from 'vitest';
import { compiled, kind, tryCompile, yaml, yamlFleet } from '../support/fleet.js';
import { describeWith } from '../support/needs.js';
import { fleetc, project, readFiles, tempFolder, writeFiles } from '../support/project.js';
import { chart, countStarts, ECHO, fleetWith, isolate, object } from './support.js';

const SIMPLE = { ...chart(ECHO), ...fleetWith({ helm: { chart: 'chart' } }) };
const cacheFolder = () => join(process.env.FLEETC_CACHE!, 'renders-v1');
const entries = () =>
  readdirSync(cacheFolder()).flatMap((name) => (name === '.gitignore' ? [] : join(cacheFolder(), name)));

describeWith(['helm'], 'the cache of renders', () => {
  isolate();
  beforeEach(() => void vi.stubEnv('FLEETC_CACHE', tempFolder()));

  test('300 clusters with three value sets start Helm three times, and then never', () => {
    const starts = countStarts('helm');
    const sizes = ['s', 'm', 'l'];
    const clusters = Array.from({ length: 300 }, (_, i) =>
      kind('Cluster', { name: `c${i}`, labels: { size: sizes[i % 3] } }),
    );
    const helm = { chart: 'chart', expandTemplates: true, values: { size: '{{ .size }}' } };
    const files = {
      ...chart({ ...ECHO, 'templates/same.yaml': object('v1 ConfigMap', 'same') }),
      'fleet.yaml': yaml(...clusters, kind('Unit', 'app', { clusters: 'all', helm })),
    };
    const cold = compiled(yamlFleet(files));
    expect(starts()).toBe(3);
    expect(new Set(cold.plan.clusters.flatMap(({ units }) => units[0].objects)).size).toBe(4);
    // In another folder, as in another checkout.
    expect(compiled(yamlFleet(files)).tree()).toEqual(cold.tree());
    expect(starts()).toBe(0);
  });

  test('a change to any file of the chart, or to Helm, is seen', () => {
    const starts = countStarts('helm');
    const template = object('v1 ConfigMap', 'c', 'data: { a: {{ .Files.Get "files/a" }} }');
    const fleet = yamlFleet({ ...SIMPLE, 'chart/templates/c.yaml': template, 'chart/files/a': 'old' });
    compiled(fleet);
    writeFiles(fleet.directory, { 'chart/files/a': 'new' });
    expect(compiled(fleet).object('a', 'ConfigMap shop/c').data.a).toBe('new');
    expect(starts()).toBe(4);
    const otherStarts = countStarts('helm');
    compiled(fleet);
    expect(otherStarts()).toBe(2);
  });

  test('a chart that changes while Helm runs is not remembered', () => {
    const fleet = yamlFleet(SIMPLE);
    const before = readFiles(fleet.directory);
    countStarts('helm', `[ -n "$EDIT" ] && echo 'edited: 1' > '${fleet.directory}/chart/values.yaml'`);
    vi.stubEnv('EDIT', '1');
    expect(tryCompile(fleet).errors[0].message).toContain('changed during the run');
    vi.stubEnv('EDIT', '');
    expect(compiled(yamlFleet(before)).objects('a')[0].data.values).toBe('{}');
  });

  test.each([
    ['is gone once Helm has run', 'rm -r "$CHART"'],
    // The wrapper's parent is the worker, which has by then stored the other cluster's render.
    ['changes in a run that is cut short', 'mkdir "$CHART.first" || { sleep 2; kill $PPID; }'],
  ])('a chart that %s is not remembered', (_name, then) => {
    const fleet = yamlFleet(SIMPLE);
    const before = readFiles(fleet.directory);
    const edit = `cp -r "$CHART" "$COPY"; echo 'edited: 1' > "$COPY/values.yaml"; shift 3; set -- template app "$COPY" "$@"`;
    countStarts('helm', `[ -n "$CHART" ] && { COPY='${tempFolder()}'/$$; ${edit}; ${then}; }`);
    vi.stubEnv('CHART', `${fleet.directory}/chart`);
    expect(() => compiled(fleet)).toThrow(/changed during the run|could not be run/);
    vi.stubEnv('CHART', '');
    const result = compiled(yamlFleet(before));
    expect(['a', 'b'].map((name) => result.objects(name)[0].data.values)).toEqual(['{}', '{}']);
  });

  test.each([
    ['cut short', (path: string) => truncateSync(path, statSync(path).size - 20)],
    ['emptied', (path: string) => truncateSync(path, 0)],
    ['swapped for another', (path: string, i: number, all: Buffer[]) => writeFileSync(path, all.at(i - 1)!)],
  ])('an entry that is %s is rendered again', (_name, damage) => {
    const fleet = yamlFleet({
      ...SIMPLE,
      'chart/templates/v.yaml': object('v1 ConfigMap', 'v{{ .Capabilities.KubeVersion.Minor }}'),
    });
    const tree = compiled(fleet).tree();
    const all = entries().map((path) => readFileSync(path));
    entries().forEach((path, i) => damage(path, i, all));
    expect(compiled(fleet).tree()).toEqual(tree);
  });

  test('it is private, hidden from Git, and unreadable without the inputs', () => {
    const secret = object('v1 Secret', 's', 'stringData: { token: {{ .Values.token }} }');
    const helm = { chart: 'chart', secrets: 'reference', values: { token: 'hunter2' } };
    compiled(yamlFleet({ ...chart({ 'templates/s.yaml': secret }), ...fleetWith({ helm }) }));
    expect(readFileSync(join(cacheFolder(), '.gitignore'), 'utf8')).toBe('*\n');
    expect(entries()).toHaveLength(3);
    for (const path of entries()) {
      expect(statSync(path).mode & 0o077).toBe(0);
      expect(readFileSync(path).includes('hunter2')).toBe(false);
      expect(() => gunzipSync(readFileSync(path).subarray(12))).toThrow(/header/);
    }
  });

  test('entries that went unused for a month are removed', () => {
    compiled(yamlFleet(SIMPLE));
    const old = entries();
    old.forEach((path) => utimesSync(path, 0, 0));
    compiled(yamlFleet({ ...SIMPLE, 'chart/values.yaml': 'a: 1' }));
    // Helm's own hash is still in use.
    expect(entries().filter((path) => old.includes(path))).toHaveLength(1);
  });

  test('runs at the same time agree, also one whose cache cannot be written', async () => {
    const root = project(SIMPLE);
    const out = tempFolder();
    const caches = [process.env.FLEETC_CACHE, process.env.FLEETC_CACHE, join(root, 'fleet.yaml', 'below-a-file')];
    const runs = await Promise.all(
      caches.map((FLEETC_CACHE, i) => fleetc(root, ['synth', '.', '--out', `${out}/${i}`], { FLEETC_CACHE })),
    );
    expect(runs).toMatchObject(caches.map(() => ({ status: 0, stderr: '' })));
    for (const i of [1, 2]) expect(readFiles(`${out}/${i}`)).toEqual(readFiles(`${out}/0`));
    expect(entries().filter((path) => path.endsWith('.part'))).toEqual([]);
  });
});
