import { describe, expect, test } from 'vitest';
import { recentResults } from '../../src/review/recent.js';
import { locator } from '../../src/review/where.js';
import { describeWhere } from '../../src/review/render/phrases.js';
import { clusters, compare, compareFiles, configMap, deployment, object, one, release } from './trees.js';
import { text, treeFiles, work, yaml, type FleetSpec } from './trees.js';

/** The text after the summary. */
const body = (base: FleetSpec, head: FleetSpec) => text(compare(base, head)).split('\n\n').slice(1).join('\n\n');
const env = (...names: string[]) => names.map((name) => ({ name, value: name.toLowerCase() }));
const pod = (spec: object) => object('v1', 'Pod', 'p', { spec });

describe('what counts as equal', () => {
  const [udp, tcp] = [{ containerPort: 53, protocol: 'UDP' }, { containerPort: 53 }];
  const uses = { name: 'B', value: '$(A)' };
  test.each([
    ['documents in another order', [configMap('a'), configMap('b')], [configMap('b'), configMap('a')], 0],
    ['variables in another order', [deployment({ env: env('A', 'B') })], [deployment({ env: env('B', 'A') })], 0],
    ['ports that share a number', [deployment({ ports: [udp, tcp] })], [deployment({ ports: [tcp, udp] })], 0],
    [
      'variables that refer to another',
      [deployment({ env: [...env('A'), uses] })],
      [deployment({ env: [uses, ...env('A')] })],
      1,
    ],
    [
      'init containers in another order',
      [pod({ initContainers: env('A', 'B') })],
      [pod({ initContainers: env('B', 'A') })],
      1,
    ],
    ['arguments in another order', [deployment({ args: ['a', 'b'] })], [deployment({ args: ['b', 'a'] })], 1],
    ['a number that becomes text', [configMap('a', { n: 1 })], [configMap('a', { n: '1' })], 1],
    [
      'the second of two variables with one name',
      [deployment({ env: [...env('B'), uses] })],
      [deployment({ env: env('B', 'B') })],
      1,
    ],
  ])('%s', (_name, before, after, changes) => {
    expect(compare(one(...before), one(...after)).changes).toHaveLength(changes);
  });

  test('line ends, comments and quoting are no change', () => {
    const files = treeFiles(one(configMap('a', { k: 'v' })));
    const path = 'clusters/paris/web/manifests.yaml';
    const saved = `# note\n${files[path]!.replace('k: v', 'k: "v"')}`.replaceAll('\n', '\r\n');
    expect(compareFiles(files, { ...files, [path]: saved }).changes).toEqual([]);
  });

  test('equal files, and equal documents of a changed file, are never parsed', () => {
    const broken = '---\n{ not: [yaml\n';
    const side = (value: string) => ({
      ...treeFiles(one()),
      'clusters/paris/other/manifests.yaml': broken,
      'clusters/paris/web/manifests.yaml': yaml([configMap('a', { k: value })]) + broken,
    });
    expect(compareFiles(side('1'), side('2')).summary.objects.changed).toBe(1);
    expect(() => compareFiles(treeFiles(one()), side('2'))).toThrow(/manifests.yaml:\d+: error/);
  });
});

describe('grouping', () => {
  test('a release to 1,000 clusters', async () => {
    await expect(text(compare(...release()))).toMatchFileSnapshot('release.txt');
  });

  const fleet = (make: (name: string, i: number) => any) =>
    clusters(12, (name, i) => ({ units: { web: [make(name, i)] } }));

  test('a change is one, whatever else differs on each cluster', () => {
    const side = (tag: string) =>
      fleet((name, i) => deployment({ image: `web:${tag}`, args: [name] }, { replicas: i }));
    expect(text(compare(side('1.4.2'), side('1.5.0')))).toBe(`shop: all 12 clusters change
12 objects changed in unit web

On all 12 clusters
  ~ Deployment shop/web  unit web
    ~ containers[web].image  web:1.4.2 → web:1.5.0
`);
  });

  test('values that are all different fold, and --full lists them', () => {
    const side = (n: number) => fleet((_name, i) => configMap('a', { id: `x${i * 7 + n}` }));
    const result = compare(side(100), side(500));
    expect(result.changes).toHaveLength(1);
    expect(text(result)).toMatch(
      /data.id {2}differs per cluster\n +x100 → x500 {2}on c0000\n.*\n.*\n +… and 9 more\n$/,
    );
    expect(text(result, true)).toContain('x177 → x577  on c0011');
  });

  test('the odd cluster out is found among values that all differ', () => {
    const head = fleet((_name, i) => deployment({}, { replicas: i === 4 ? 500 : 50 }));
    const shown = body(
      fleet((_name, i) => deployment({}, { replicas: i })),
      head,
    );
    expect(shown).toContain(
      'On 11 clusters (all except c0004)\n  ~ Deployment shop/web  unit web\n    ~ spec.replicas  ‹per cluster› → 50',
    );
    expect(shown).toContain(
      'On c0004\n  ~ Deployment shop/web  unit web\n    ~ spec.replicas  4 → 500  unlike 11 other clusters',
    );
  });

  test.each([
    ['lines', (tls: boolean, auth: boolean) => `tls:\n  on: ${tls}\n  port: 1\nauth:\n  on: ${auth}\n`],
    ['sections', (tls: boolean, auth: boolean) => `[tls]\non=${tls}\n[auth]\non=${auth}\n`],
    ['words', (tls: boolean, auth: boolean) => `--tls=${tls} --auth=${auth}`],
  ])('the same %s, changed in another place of a text, are another change', (_name, conf) => {
    const base = fleet(() => configMap('a', { conf: conf(true, true) }));
    const head = fleet((_name, i) => configMap('a', { conf: conf(i === 7, i !== 7) }));
    expect(body(base, head)).toMatch(/^On 11 clusters[^]*On c0007\n[^]*unlike 11 other clusters/);
  });

  test('a line that changes everywhere is one change, whatever the values around it', () => {
    const side = (v: string) => fleet((_name, i) => configMap('a', { conf: `db:\n  zone: z${i % 2}\n  pool: ${v}\n` }));
    expect(compare(side('5'), side('9')).changes).toHaveLength(1);
  });

  test('values that name their cluster are kept once, and a wrong name stands out', () => {
    const head = fleet((name, i) => configMap('a', { host: `${i === 7 ? 'c0008' : name}.example` }));
    const { changes } = compare(
      fleet(() => configMap('a', { host: 'none' })),
      head,
    );
    expect(changes.map(({ fields }) => fields[0]!.variants)).toEqual([
      [{ clusters: Object.keys(head).toSpliced(7, 1), before: 'none', after: '{cluster}.example', perCluster: true }],
      [{ clusters: ['c0007'], before: 'none', after: 'c0008.example' }],
    ]);
  });

  test('objects whose changes differ only in what is cut are not named together', () => {
    const conf = (last: string) => ({ conf: `${'line\n'.repeat(50)}${last}\n` });
    const shown = body(one(configMap('a'), configMap('b')), one(configMap('a', conf('x')), configMap('b', conf('y'))));
    expect(shown.match(/data.conf/g)).toHaveLength(2);
  });

  test('a new object shows its API version, which its title lacks', () => {
    const gateway = (group: string) => one(object(`${group}/v1`, 'Gateway', 'g'));
    expect(body(gateway('a.example'), gateway('b.example'))).toContain('+ apiVersion: b.example/v1');
  });

  test('objects named after their cluster are one subject', () => {
    const side = (v: string) => fleet((name) => configMap(`site-${name}`, { v }));
    expect(body(side('a'), side('b'))).toBe(
      'On all 12 clusters\n  ~ ConfigMap shop/site-‹cluster›  unit web\n    ~ data.v  a → b\n',
    );
  });

  test('a cluster that is called as the object is does not stand out', () => {
    const side = (image: string) =>
      Object.fromEntries(['web', 'db', 'mq'].map((name) => [name, { units: { web: [deployment({ image })] } }]));
    expect(compare(side('old'), side('web')).changes).toHaveLength(1);
  });

  test('a new label is one change, with or without other labels', () => {
    const labels = (i: number, more = {}) =>
      i % 2 ? { app: 'a', ...more } : Object.keys(more).length ? more : undefined;
    const side = (more = {}) =>
      fleet((_name, i) => object('v1', 'Service', 'a', { metadata: { labels: labels(i, more) } }));
    expect(compare(side(), side({ team: 'x' })).changes).toHaveLength(1);
  });

  test('objects that change alike are named together', () => {
    const side = (v: string) => one(configMap('a', { v }), configMap('b', { v }));
    expect(body(side('x'), side('z'))).toBe(
      'On paris\n  ~ ConfigMap shop/a  unit web\n  ~ ConfigMap shop/b  unit web\n    ~ data.v  x → z\n',
    );
  });

  test('what a new cluster gets is listed, and --full shows it', () => {
    const web = Array.from({ length: 12 }, (_, i) => configMap(`m${i}`, { key: 'value' }));
    const result = compare(one(), { ...one(), rome: { units: { web } } });
    expect(text(result)).toMatch(/Cluster joins the fleet[^]*ConfigMap shop\/m9 .*\n.*--full/);
    expect([text(result), text(result, true)].map((shown) => shown.includes('key: value'))).toEqual([false, true]);
  });

  test('a change far into a long value or line is in sight', () => {
    const long = (v: string) => `${'word '.repeat(200)}${v} ${'tail '.repeat(200)}`;
    const side = (v: string) => one(configMap('a', { line: long(v), text: `first\n${long(v)}\nlast\n` }));
    const shown = body(side('OLD'), side('NEW'));
    expect(shown).toMatch(/data.line {2}….*\{OLD → NEW\}.*…\n/);
    expect(shown).toMatch(/- ….* OLD .*\n +\+ ….* NEW /);
  });

  test('a last line break that comes or goes is shown', () => {
    expect(body(one(configMap('a', { t: 'a\nb' })), one(configMap('a', { t: 'a\nb\n' })))).toMatch(/b\n +\+ \n$/);
  });
});

test('what clusters have in common is made once, however large, and the rest is forgotten', () => {
  const recent = recentResults<string>();
  const made: string[] = [];
  const ask = (cluster: string, ...letters: string[]) =>
    letters.forEach((letter) => recent(letter.repeat(5e6), cluster, () => String(made.push(letter))));
  ask('paris', 'a', 'b', 'p');
  ask('rome', 'a', 'b', 'r');
  ask('oslo', 'a', 'b', 'p');
  expect(made).toEqual(['a', 'b', 'p', 'r', 'p']);
});

describe('naming clusters', () => {
  const labels = (i: number) => ({
    env: ['prod', 'staging', 'dev'][i % 3]!,
    zone: `z${i % 2}`,
    id: `n${i}`,
    ...(i < 4 && { gpu: `g${i}` }),
  });
  const all = Array.from({ length: 24 }, (_, i) => i);
  const locate = locator(new Map(all.map((i) => [`c${i + 10}`, labels(i)])));
  test.each<[(i: number) => boolean, string]>([
    [() => true, 'all 24 clusters'],
    [(i) => i % 3 === 0, '8 clusters (env=prod)'],
    [(i) => i % 3 !== 2, '16 clusters (env!=dev)'],
    [(i) => i % 6 === 0, '4 clusters (env=prod,zone=z0)'],
    [(i) => i < 4, '4 clusters (gpu)'],
    [(i) => i >= 4, '20 clusters (!gpu)'],
    [(i) => i % 3 === 0 && i !== 9, '7 clusters (env=prod, except c19)'],
    [(i) => i === 5 || i === 6, 'c15 and c16'],
    [(i) => i > 5 && i < 13, '7 clusters (c16, c17, c18, c19, c20 and 2 more)'],
  ])('%#: $1', (chosen, phrase) => {
    expect(describeWhere(locate(all.filter(chosen).map((i) => `c${i + 10}`)))).toBe(phrase);
  });
});

describe('the index and the wiring', () => {
  const withIndex = (web: object, cluster = {}): FleetSpec => ({ hub: {}, paris: { ...cluster, index: { web } } });

  test('order, holds, labels and references', () => {
    const after = [
      { cluster: 'paris', unit: 'db' },
      { cluster: 'hub', unit: 'mq' },
    ];
    const secrets = [{ namespace: 'shop', name: 'db', data: { password: { key: 'db-password' } } }];
    const base = withIndex({ held: { facts: ['the address of mq'], units: [] } });
    expect(body(base, withIndex({ after, secrets }, { labels: { env: 'prod' } }))).toBe(`On paris
  ~ Cluster
    + labels.env  prod
  ~ Unit web is no longer held
    + after  [db, hub/mq]
    - held  ["the address of mq"]
  + SecretReference shop/db  unit web
    + spec:
    +   data:
    +     password:
    +       key: db-password
`);
  });

  test("a rollout's step names its wave, forwards and back", () => {
    const index = { web: { rollouts: [{ name: 'web-2', wave: 'canary', revision: 'r1' }] } };
    const [old, promoted] = [
      one(deployment({ image: 'a' })),
      { paris: { index, units: { web: [deployment({ image: 'b' })] } } },
    ];
    const title = 'On paris\n  ~ Deployment shop/web  unit web · wave canary of rollout web-2\n';
    expect(body(old, promoted)).toBe(`${title}    ~ containers[web].image  a → b\n`);
    const both = (data: object) => ({
      paris: { index, units: { web: [configMap('a', data)] } },
      rome: { units: { web: [configMap('a', data)] } },
    });
    expect(body(both({ k: 'a' }), both({ k: 'b' }))).toContain('wave canary of rollout web-2 on 1 of them');
    expect(body(promoted, old)).toBe(`${title}    ~ containers[web].image  b → a\n`);
  });

  test('a ManifestWork is unwrapped, and groups with the same change elsewhere', () => {
    const side = (image: string): FleetSpec => ({
      hub: { units: { 'web.edge': [work('edge', [deployment({ image })])] } },
      edge: { delivery: { hub: 'hub' } },
      paris: { units: { web: [deployment({ image })] } },
    });
    expect(body(side('a'), side('b'))).toBe(
      'On edge and paris\n  ~ Deployment shop/web  unit web\n    ~ containers[web].image  a → b\n',
    );
  });

  test("what a work delivers beside the unit's objects is shown as wiring", () => {
    const metadata = { annotations: { 'fleetc.dev/purpose': 'agent-access' } };
    const role = (verb: string) =>
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'agent', { metadata, rules: [{ verbs: [verb] }] });
    const side = (verb: string): FleetSpec => ({
      hub: { units: { 'web.edge': [work('edge', [role(verb), deployment()])] } },
      edge: { delivery: { hub: 'hub' } },
    });
    expect(body(side('get'), side('delete'))).toMatch(
      /^On edge\n {2}~ ManifestWork .*\n.*verbs\[0\] {2}get → delete\n$/,
    );
  });

  test("the wiring of a unit that has another cluster's name stays on its own cluster", () => {
    const side = (value: string) => ({
      ...treeFiles({ paris: {}, hub: {} }),
      'flux/units/paris/hub/kustomization.yaml': `resources: [${value}]\n`,
    });
    expect(compareFiles(side('a'), side('b')).summary.where.clusters).toEqual(['paris']);
  });

  test('wiring of each cluster folds, and wiring of the fleet has no cluster', () => {
    const fleet = clusters(5, () => ({}));
    const side = (value: string) => ({
      ...treeFiles(fleet),
      'argocd/project.yaml': yaml([
        object('argoproj.io/v1alpha1', 'AppProject', 'shop', { spec: { description: value } }),
      ]),
      ...Object.fromEntries(
        Object.keys(fleet).map((name) => [`flux/units/${name}/web/kustomization.yaml`, `resources: [${value}]\n`]),
      ),
    });
    expect(
      text(compareFiles(side('a'), side('b')))
        .split('\n\n')
        .slice(1),
    ).toEqual([
      'On all 5 clusters\n  ~ File flux/units/‹cluster›/web/kustomization.yaml\n    ~ resources[0]  a → b',
      'On the fleet as a whole\n  ~ AppProject shop/shop  argocd/project.yaml\n    ~ spec.description  a → b\n',
    ]);
  });
});
