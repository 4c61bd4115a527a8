import { execFileSync, spawnSync } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { openDist } from '../../src/store/tree.js';
import { kind, yaml } from '../support/fleet.js';
import { bindAll, cluster, configMap } from '../support/objects.js';
import { BIN, fleetc, project, readFiles, ROOT, startFleetc, tempFolder, writeFiles } from '../support/project.js';

const SOURCE = 'fleets/demo/f.yaml';
const MANIFESTS = 'dist/demo/clusters/a/default/manifests.yaml';
const source = (value, names = ['a', 'b']) =>
  yaml(...names.map((name) => cluster(name)), bindAll('default'), configMap('c', { value }));
const many = (value, count = 600) =>
  source(
    value,
    Array.from({ length: count }, (_, i) => `c${i}`),
  );
const dist = (root) => readFiles(join(root, 'dist'));

async function synthesized(text = source('one')) {
  const root = project({ [SOURCE]: text });
  expect(await fleetc(root, ['synth'])).toMatchObject({ status: 0, stderr: '' });
  return root;
}

test('a second run rewrites nothing, and --check tells current from stale', async () => {
  const root = await synthesized();
  const { ino, mtimeMs } = statSync(join(root, MANIFESTS));
  expect((await fleetc(root, ['synth'])).stdout).toBe('dist/demo: 2 clusters, 2 objects; nothing changed\n');
  expect(statSync(join(root, MANIFESTS))).toMatchObject({ ino, mtimeMs });
  const asOnWindows = Object.entries(dist(root)).map(([path, text]) => [path, text.replaceAll('\n', '\r\n')]);
  writeFiles(join(root, 'dist'), Object.fromEntries(asOnWindows));
  expect((await fleetc(root, ['synth', '--check'])).status).toBe(0);
  const before = dist(root);
  writeFiles(root, { [SOURCE]: source('two') });
  expect(await fleetc(root, ['synth', '--check'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`differs ${MANIFESTS}`),
  });
  expect(dist(root)).toEqual(before);
});

test("stale output goes, and others' files stay but fail the check", async () => {
  const root = await synthesized(source('one', ['a', 'b', 'c']));
  const foreign = {
    'demo/clusters/b/mine/manifests.yaml': 'kind: Mine\n',
    'demo/README.md': 'notes',
    'other/file': 'x',
  };
  writeFiles(join(root, 'dist'), foreign);
  writeFiles(root, { [SOURCE]: source('one', ['a']) });
  await fleetc(root, ['synth']);
  expect(dist(root)).toEqual({ ...dist(await synthesized(source('one', ['a']))), ...foreign });
  expect(readdirSync(join(root, 'dist/demo/clusters'))).toEqual(['a', 'b']);
  const check = await fleetc(root, ['synth', '--check']);
  expect(check).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^dist\/demo\/clusters\/b\/mine\/manifests.yaml was not written by fleetc.*\n$/),
  });
});

test('a link in the tree is never written through', async () => {
  const [root, outside] = [await synthesized(), tempFolder()];
  rmSync(join(root, 'dist/demo/clusters/a'), { recursive: true });
  symlinkSync(outside, join(root, 'dist/demo/clusters/a'));
  expect(await fleetc(root, ['synth'])).toMatchObject({ status: 2, stderr: expect.stringContaining('is in the way') });
  expect(readdirSync(outside)).toEqual([]);
});

test('bad input gives every diagnostic, in each format, and no fleet is written', async () => {
  const root = await synthesized();
  const before = dist(root);
  const typo = yaml(cluster('a'), kind('Binding', 'b', { clusters: 'all', unit: ['x'], units: ['x'] }));
  writeFiles(root, { [SOURCE]: source('two'), 'fleets/next/a,b.yaml': 'a: [\n', 'fleets/next/c.yaml': typo });
  const { status, stdout, stderr } = await fleetc(root, ['synth']);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr.match(/^\S+(?=: error)/gm)).toEqual(['fleets/next/a,b.yaml:2', 'fleets/next/c.yaml:13']);
  const { diagnostics } = JSON.parse((await fleetc(root, ['synth', '--format', 'json'])).stdout);
  expect(diagnostics[1]).toMatchObject({ code: 'input/unknown-field', fix: 'did you mean "units"?' });
  expect((await fleetc(root, ['synth', '--format', 'github'])).stdout).toMatch(
    /^::error file=fleets\/next\/a%2Cb.yaml,line=2,.*%0Afix: .*\n::error .*\n$/,
  );
  expect(dist(root)).toEqual(before);
});

test('a tree of a newer format is refused and left alone', async () => {
  const root = await synthesized();
  writeFiles(root, { 'dist/demo/index/fleet.json': '{"version": 2}', [SOURCE]: source('two') });
  const before = dist(root);
  expect(await fleetc(root, ['synth'])).toMatchObject({ status: 2, stderr: expect.stringContaining('upgrade fleetc') });
  expect(dist(root)).toEqual(before);
});

const PROGRAM = `import { Cluster, Fleet, Unit } from 'fleetc';
type Unused = string;

const fleet = new Fleet();
new Cluster(fleet, 'a');
new Unit(fleet, 'default', { clusters: SELECTOR, objects: [${JSON.stringify(configMap('c'))}] });
fleet.synth();
`;

test.each(['commonjs', 'module'])("a %s program's diagnostics have the TypeScript line", async (type) => {
  const root = project({
    'package.json': JSON.stringify({ type }),
    'fleets/demo/main.ts': PROGRAM.replace('SELECTOR', '{ env: "x" }'),
  });
  expect((await fleetc(root, ['synth'])).stderr).toMatch(/^fleets\/demo\/main.ts:6: error: /);
  writeFiles(root, { 'fleets/demo/main.ts': PROGRAM.replace('fleet.synth();', '').replace('SELECTOR', '"all"') });
  expect(await fleetc(root, ['synth'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('without calling fleet.synth()'),
  });
  writeFiles(root, { 'fleets/demo/main.ts': 'process.exit(0);' });
  expect((await fleetc(root, ['synth', '--check'])).status).toBe(2);
});

test('an async program is rendered if it waits for no I/O, and otherwise writes nothing by itself', async () => {
  const after = (wait: string) =>
    PROGRAM.replace('SELECTOR', '"all"').replace('fleet.synth();', `(async () => { ${wait}; fleet.synth(); })();`);
  const root = project({ 'fleets/demo/main.ts': after('await new Promise((done) => setTimeout(done, 200))') });
  expect(await fleetc(root, ['synth', '--check'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('read files synchronously'),
  });
  expect(existsSync(join(root, 'dist'))).toBe(false);
  writeFiles(root, { 'fleets/demo/main.ts': after('for (let i = 0; i < 20; i++) await i') });
  expect((await fleetc(root, ['synth'])).status).toBe(0);
});

test('as an ordinary app under `cdk8s synth`, a failed run leaves dist/ as it was', () => {
  const app = `node ${JSON.stringify(join(ROOT, 'node_modules/tsx/dist/cli.mjs'))} fleets/demo/main.ts`;
  // A fresh version file keeps cdk8s from looking for an update.
  const root = project({ 'cdk8s.yaml': JSON.stringify({ app, output: 'cdk8s.out' }), '.cdk8s-cli.version': '0.0.0' });
  const synth = (selector) => {
    writeFiles(root, { 'fleets/demo/main.ts': PROGRAM.replace('SELECTOR', selector) });
    return spawnSync(join(ROOT, 'node_modules/.bin/cdk8s'), ['synth'], {
      cwd: root,
      encoding: 'utf8',
      env: { ...process.env, HOME: root },
    });
  };
  expect(synth('"all"').stdout).toContain('cdk8s.out/demo/clusters/a/default/manifests.yaml');
  expect(lstatSync(join(root, 'cdk8s.out')).isSymbolicLink()).toBe(true);
  const before = dist(root);
  expect(synth('{}')).toMatchObject({ status: 1, stderr: expect.stringContaining('fleets/demo/main.ts:6: error') });
  expect(dist(root)).toEqual(before);
});

test('a killed run leaves the old tree, the new one, or one that readers refuse and the next run repairs', async () => {
  const root = await synthesized(many('old'));
  const tree = () => readFiles(join(root, 'dist/demo'));
  const marker = join(root, 'dist/demo/index/incomplete');
  const staging = () => readdirSync(join(root, 'dist')).length > 1;
  // Seeded delays after the run begins to stage, and then the moment that it begins to change the tree.
  const moments = [
    ...[0, 30, 110].map((delay) => ({ delay, reached: staging })),
    { delay: 0, reached: () => existsSync(marker) },
  ];
  for (const [round, { delay, reached }] of moments.entries()) {
    const old = tree();
    writeFiles(root, { [SOURCE]: many(`new-${round}`, 600 - 10 * round) });
    const { child, done } = startFleetc(root, ['synth']);
    while (!reached() && child.exitCode === null) await sleep(1);
    await sleep(delay);
    child.kill('SIGKILL');
    await done;
    const left = existsSync(marker) ? undefined : tree();
    if (!left) expect(() => openDist(join(root, 'dist'))).toThrow('incomplete');
    expect((await fleetc(root, ['synth'])).status).toBe(0);
    expect(readdirSync(join(root, 'dist'))).toEqual(['demo']);
    expect(readdirSync(join(root, 'dist/demo/clusters'))).toHaveLength(600 - 10 * round);
    if (left) expect([old, tree()]).toContainEqual(left);
  }
  expect(dist(root)).toEqual(dist(await synthesized(many('new-3', 570))));
});

test('a write that fails midway changes nothing', async () => {
  const root = await synthesized(many('old'));
  const before = dist(root);
  const large = kind('Override', 'large', {
    clusters: ['c550'],
    target: { name: 'c' },
    merge: { data: { large: 'x'.repeat(100_000) } },
  });
  writeFiles(root, { [SOURCE]: many('new') + yaml(large) });
  // The writer thread's failure, on any machine: a limit on file size needs no mount.
  const limited = spawnSync(
    'sh',
    ['-c', 'trap "" XFSZ; ulimit -f 64; exec "$@"', 'sh', process.execPath, BIN, 'synth'],
    { cwd: root, encoding: 'utf8' },
  );
  expect(limited).toMatchObject({ status: 2, stderr: expect.stringContaining('EFBIG') });
  expect(dist(root)).toEqual(before);
});

test('runs at once take turns, and the tree is wholly that of one', async () => {
  const values = ['one', 'two', 'three'];
  const root = project(Object.fromEntries(values.map((value) => [`${value}/demo/f.yaml`, many(value)])));
  const results = await Promise.all(values.map((value) => fleetc(root, ['synth', `${value}/demo`])));
  expect(results.map(({ status }) => status)).toEqual([0, 0, 0]);
  const manifests = Object.values(readFiles(join(root, 'dist/demo/clusters')));
  expect([manifests.length, new Set(manifests).size]).toEqual([600, 1]);
});

const WATCHED = `
  import { ApiObject } from 'cdk8s';
  import { Cluster, Fleet, Unit } from 'fleetc';
  import { value } from './value';
  const fleet = new Fleet();
  new Cluster(fleet, 'a');
  const props = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' }, data: { value } };
  new Unit(fleet, 'default', { clusters: 'all', build: (chart) => new ApiObject(chart, 'c', props) });
  fleet.synth();`;

test.each([
  ['YAML', {}, SOURCE, source, 'a: [', 'nothing was written'],
  [
    'a program',
    { 'fleets/demo/main.ts': WATCHED },
    'fleets/demo/value.ts',
    (value) => `export const value = '${value}';`,
    'process.exit(0);',
    'the program ended the process',
  ],
])('--watch renders %s again on save, and outlives a mistake', async (_, files, file, text, mistake, error) => {
  const root = project({ ...files, [file]: text('one') });
  const { child, output, done } = startFleetc(root, ['synth', '--watch']);
  const until = (check) => vi.waitFor(check, { timeout: 60_000 });
  const save = async (value) => {
    writeFileSync(join(root, file), text(value));
    await until(() => expect(readFileSync(join(root, MANIFESTS), 'utf8')).toContain(`value: ${value}`));
  };
  try {
    await until(() => expect(output.stderr).toContain('watching'));
    await save('two');
    writeFileSync(join(root, file), mistake);
    await until(() => expect(output.stderr).toContain(error));
    await save('three');
  } finally {
    child.kill();
    // The output stays open for as long as the process that renders lives.
    await done;
  }
});

test('--watch renders a second save that follows the first at once, as a formatter makes', async () => {
  const root = project({ [SOURCE]: source('one') });
  const { child, output, done } = startFleetc(root, ['synth', '--watch']);
  const until = (check) => vi.waitFor(check, { timeout: 30_000 });
  try {
    await until(() => expect(output.stderr).toContain('watching'));
    for (const gap of [25, 30, 35, 40, 45]) {
      await sleep(200);
      writeFileSync(join(root, SOURCE), source('draft'));
      await sleep(gap);
      writeFileSync(join(root, SOURCE), source(`after-${gap}`));
      await until(() => expect(readFileSync(join(root, MANIFESTS), 'utf8')).toContain(`value: after-${gap}`));
    }
  } finally {
    child.kill();
    await done;
  }
});

test('every command has help with examples, and loads no heavy module for it', () => {
  const probe = join(tempFolder(), 'probe.cjs');
  writeFileSync(probe, `process.on('exit', () => console.log(Object.keys(require.cache).join('\\n')));`);
  for (const file of readdirSync(join(ROOT, 'src/cli/commands'))) {
    const help = execFileSync(process.execPath, ['--require', probe, BIN, file.replace('.ts', ''), '--help'], {
      encoding: 'utf8',
    });
    expect(help, file).toMatch(/Examples:\n.*fleetc /);
    expect(help, file).not.toMatch(/node_modules\/(cdk8s|@kubernetes|zod|yaml|tsx)\//);
  }
});

test.each([[[]], [['--yaml']]])('init %j makes a project that renders, and overwrites nothing', async (flags) => {
  const root = project({
    '.gitignore': 'mine',
    'package.json': '{"name": "mine", "dependencies": {"cdk8s": "2.70.0"}}',
  });
  await fleetc(root, ['init', ...flags]);
  expect(await fleetc(root, ['synth'])).toMatchObject({
    status: 0,
    stderr: '',
    stdout: expect.stringContaining('3 clusters'),
  });
  const files = readFiles(root);
  expect(files['.gitignore']).toMatch(/^mine\nnode_modules/);
  expect(JSON.parse(files['package.json'])).toMatchObject({ name: 'mine', dependencies: { cdk8s: '2.70.0' } });
  await fleetc(root, ['init', ...flags]);
  expect(readFiles(root)).toEqual(files);
});

test.each([
  ['a syntax error', '\nconst a = [};', /^error: fleets\/demo\/main.ts:2: Unexpected "}"\n$/],
  ['a missing module', 'import "./nope.js";', /^error: fleets\/demo\/main.ts: Cannot find module '.\/nope.js'\n$/],
  [
    'a helper that throws',
    'import { fail } from "./helper.js";\nfail();',
    /^error: fleets\/demo\/helper.ts:1: boom\n {2}called from fleets\/demo\/main.ts:2\n$/,
  ],
])("%s is told at the user's line, without a stack", async (_name, program, stderr) => {
  const root = project({
    'fleets/demo/main.ts': program,
    'fleets/demo/helper.ts': 'export function fail() { throw new Error("boom"); }',
  });
  expect(await fleetc(root, ['synth'])).toMatchObject({ status: 2, stderr: expect.stringMatching(stderr) });
});

test('a package that an ES module lacks is named without a stack', async () => {
  const root = project({ 'fleets/demo/main.mts': 'import "nope";' });
  expect((await fleetc(root, ['synth'])).stderr).toMatch(/^error: Cannot find package 'nope' .*main.mts\n$/);
});

test('a file of declarations beside a program gets a warning until the program loads it', async () => {
  const program = PROGRAM.replace('SELECTOR', '"all"');
  const root = project({
    'fleets/demo/main.ts': program,
    'fleets/demo/more.yaml': yaml(cluster('more')),
    'fleets/demo/values.yaml': 'replicas: 1',
  });
  expect((await fleetc(root, ['synth'])).stderr.match(/.*unread-file.*/g)).toEqual([
    expect.stringMatching(/^fleets\/demo\/more.yaml:1: warning: /),
  ]);
  writeFiles(root, { 'fleets/demo/main.ts': program.replace('fleet.synth();', 'fleet.load("more.yaml"); $&') });
  expect(await fleetc(root, ['synth'])).toMatchObject({ status: 0, stderr: expect.not.stringContaining('unread') });
});
