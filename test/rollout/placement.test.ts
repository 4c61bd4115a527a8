import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Binding, Cluster, Fact, Fleet, ReplicaDivision, Unit } from '../../src/index.js';
import { apportion } from '../../src/policies/placement/apportion.js';
import { kind } from '../support/fleet.js';
import { cluster, codes, deployment, everywhere, History, OCM } from './support.js';

const managed = (name: string, labels: object, { taints, claims = {} }: any = {}) => ({
  apiVersion: `${OCM}/v1`,
  kind: 'ManagedCluster',
  metadata: { name, labels },
  spec: { hubAcceptsClient: true, taints },
  status: { clusterClaims: Object.entries(claims).map(([claim, value]) => ({ name: claim, value })) },
});
const ocm = (version: string, type: string, name: string, spec: object, namespace?: string) => ({
  apiVersion: `${OCM}/${version}`,
  kind: type,
  metadata: { name, namespace },
  spec,
});
const bindSet = (name: string, namespace = 'apps') =>
  ocm('v1beta2', 'ManagedClusterSetBinding', name, { clusterSet: name }, namespace);
const placement = (spec: object, name = 'web') => ocm('v1beta1', 'Placement', name, spec, 'apps');
const requiring = (...selectors: object[]) => ({
  predicates: selectors.map((requiredClusterSelector) => ({ requiredClusterSelector })),
});
const cel = (...celExpressions: string[]) => requiring({ celSelector: { celExpressions } });

const CLUSTERS = [
  managed('b', { env: 'prod', [`${OCM}/clusterset`]: 'edge' }, { claims: { cloud: 'aws' } }),
  managed(
    'c',
    { env: 'prod', gpu: 'yes' },
    { claims: { cloud: 'gcp' }, taints: [{ key: 'old', effect: 'PreferNoSelect' }] },
  ),
  managed('d', { env: 'dev' }),
  managed('t', { env: 'prod' }, { taints: [{ key: 'gpu', value: 'a100', effect: 'NoSelect' }] }),
];
const WORKLOAD = [deployment(), kind('Binding', 'web', { placement: 'web', units: ['default'] })];
const placed = (spec: object, ...more: object[]) => [
  ...CLUSTERS,
  bindSet('global'),
  placement(spec),
  ...WORKLOAD,
  ...more,
];

describe('a Placement', () => {
  const aws = { claimSelector: { matchExpressions: [{ key: 'cloud', operator: 'In', values: ['aws'] }] } };
  test.each([
    ['takes all but tainted clusters by default', {}, 'bcd'],
    ['selects by label', requiring({ labelSelector: { matchLabels: { env: 'prod' } } }), 'bc'],
    ['ORs its predicates', requiring(aws, { labelSelector: { matchLabels: { env: 'dev' } } }), 'bd'],
    ['ANDs labels and claims', requiring({ ...aws, labelSelector: { matchLabels: { env: 'prod' } } }), 'b'],
    ['counts a failing CEL expression as no match', cel('managedCluster.metadata.labels["gpu"] == "yes"'), 'c'],
    ['gives CEL the status', cel('managedCluster.status.clusterClaims.exists(c, c.value == "aws")'), 'b'],
    ['tolerates by key and value', { tolerations: [{ key: 'gpu', value: 'a100' }] }, 'bcdt'],
    ['does not tolerate another value', { tolerations: [{ key: 'gpu', value: 'h100' }] }, 'bcd'],
    ['does not tolerate another effect', { tolerations: [{ operator: 'Exists', effect: 'NoSelectIfNew' }] }, 'bcd'],
    ['takes the first by name', { numberOfClusters: 2 }, 'bc'],
    ['takes none if it asks for none', { numberOfClusters: 0 }, ''],
  ])('%s', (_name, spec, chosen) => {
    expect(new History().synth(placed(spec)).chosen.join('')).toBe(chosen);
  });

  test('draws on the sets that are bound to its namespace', () => {
    const edge = ocm('v1beta2', 'ManagedClusterSet', 'edge', {});
    const clusterSelector = { selectorType: 'LabelSelector', labelSelector: { matchLabels: { env: 'dev' } } };
    const dev = ocm('v1beta2', 'ManagedClusterSet', 'dev', { clusterSelector });
    const run = (spec: object, ...bindings: object[]) =>
      new History().synth([...CLUSTERS, edge, dev, placement(spec), ...WORKLOAD, ...bindings]).chosen;
    expect(run({}, bindSet('edge'), bindSet('dev'))).toEqual(['b', 'd']);
    expect(run({}, bindSet('edge'), bindSet('dev', 'other'))).toEqual(['b']);
    expect(run({ clusterSets: ['default'] }, bindSet('edge'), bindSet('default'))).toEqual(['c', 'd']);
    expect(() => run({})).toThrow(/chooses no cluster[^]*ManagedClusterSetBinding in the namespace apps/);
  });

  test('keeps its choices when a cluster is added, or tainted for newcomers only', () => {
    const repo = new History().synth(placed({ numberOfClusters: 2 }));
    expect(repo.synth(placed({ numberOfClusters: 2 }, managed('a', {}))).chosen).toEqual(['b', 'c']);
    const taints = [{ key: 'full', effect: 'NoSelectIfNew' }];
    const tainted = ['a', 'b'].map((name) => managed(name, {}, { taints }));
    expect(repo.synth([...tainted, ...placed({}).slice(1)]).chosen).toEqual(['b', 'c', 'd']);
  });

  const decided = (name: string, clusterName: string) => ({
    apiVersion: `${OCM}/v1beta1`,
    kind: 'PlacementDecision',
    metadata: { name: `${name}-decision-1`, namespace: 'apps', labels: { [`${OCM}/placement`]: name } },
    status: { decisions: [{ clusterName, reason: '' }] },
  });

  test('starts from exported decisions, and balances against other Placements', () => {
    expect(new History().synth(placed({ numberOfClusters: 1 }, decided('web', 'd'))).chosen).toEqual(['d']);
    expect(
      new History().synth(placed({ numberOfClusters: 1 }, placement({}, 'db'), decided('db', 'b'))).chosen,
    ).toEqual(['c']);
  });

  const scored = (scoreCoordinate: object) => ({
    numberOfClusters: 1,
    prioritizerPolicy: { configurations: [{ scoreCoordinate }] },
  });
  test.each([
    [
      scored({ type: 'AddOn', addOn: { resourceName: 'usage', scoreName: 'cpu' } }),
      'AddOn usage/cpu needs live scores',
    ],
    [scored({ builtIn: 'ResourceAllocatableCPU' }), 'ResourceAllocatableCPU needs live scores'],
    [cel('managedCluster.scores("usage").size() > 0'), 'function scores needs live'],
    [cel('managedCluster.metadata.name.parseJSON().a == 1'), 'function parseJSON is not supported'],
    [cel('semver(managedCluster.metadata.name) == 1'), 'function semver is not supported'],
    [cel('managedCluster.metadata.name.matches("(?=b)")'), 'RE2'],
    [cel('cluster.a'), 'is not valid'],
    [
      { tolerations: [{ key: 'gpu', operator: 'Exists', tolerationSeconds: 60 }] },
      'tolerationSeconds for the taint "gpu"',
    ],
    [{ tolerations: [{ value: 'x' }] }, 'give a key'],
    [{ numberOfCluster: 1 }, 'did you mean "numberOfClusters"'],
  ])('refuses %j by name', (spec, message) => {
    expect(() => new History().synth(placed(spec))).toThrow(message);
  });

  test('needs live scores only where they decide, and the fix keeps the choice of the hub', () => {
    const spec = scored({ type: 'AddOn', addOn: { resourceName: 'usage', scoreName: 'cpu' } });
    expect(new History().synth(placed({ ...spec, numberOfClusters: 3 })).chosen).toEqual(['b', 'c', 'd']);
    expect(() => new History().synth(placed(spec))).toThrow("an export of the hub's PlacementDecisions");
    expect(new History().synth(placed(spec, decided('web', 'd'))).chosen).toEqual(['d']);
    expect(() => new History().synth(placed({ ...spec, numberOfClusters: 2 }, decided('web', 'd')))).toThrow(
      'live scores',
    );
    expect(codes(new History().trySynth(placed(cel('managedCluster.scores("a").size() > 0'))))).toEqual([
      'placement/live-input',
    ]);
  });

  test('warns where it selects by the claims of a cluster whose file states none', () => {
    const unstated = { ...managed('u', { env: 'prod' }), status: undefined };
    const warnings = (selector: object) =>
      new History().trySynth(placed(requiring(selector), unstated)).report.diagnostics;
    expect(warnings(aws)).toMatchObject([{ severity: 'warning', code: 'placement/missing-field', clusters: ['u'] }]);
    expect(warnings({ ...aws, labelSelector: { matchLabels: { [`${OCM}/clusterset`]: 'edge' } } })).toEqual([]);
    expect(warnings({ claimSelector: {} })).toEqual([]);
  });

  test('warns of a shortfall, and when nothing uses it', () => {
    expect(codes(new History().trySynth(placed({ numberOfClusters: 5 }, placement({}, 'spare')))).sort()).toEqual([
      'placement/shortfall',
      'placement/unused',
    ]);
  });

  test('gives a rollout its decision groups as waves, which a new cluster does not shift', () => {
    const decisionGroups = [
      { groupName: 'canary', groupClusterSelector: { labelSelector: { matchLabels: { env: 'dev' } } } },
    ];
    const spec = { decisionStrategy: { groupStrategy: { decisionGroups, clustersPerDecisionGroup: '30%' } } };
    const rollout = kind('Rollout', 'web', { placement: 'apps/web', override: { image: 'shop/web:2' } });
    const repo = new History().synth(placed(spec, rollout));
    expect(repo.waves).toEqual({ canary: ['d'], others: ['b'], 'others-2': ['c'] });
    expect(repo.tags).toEqual({ d: '2', b: '1', c: '1' });
    expect(repo.synth(placed(spec, rollout, managed('a', {}))).waves).toEqual({
      canary: ['d'],
      others: ['b'],
      'others-2': ['a', 'c'],
    });
    expect(codes(new History().trySynth(placed({}, rollout)))).toEqual(['rollout/no-waves']);
  });
});

describe('a ManifestWorkReplicaSet', () => {
  const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings', namespace: 'default' } };
  const replicaSet = (template: object, rolloutStrategy?: object) => [
    ...CLUSTERS,
    bindSet('global'),
    placement({ numberOfClusters: 2 }),
    {
      apiVersion: 'work.open-cluster-management.io/v1alpha1',
      kind: 'ManifestWorkReplicaSet',
      metadata: { name: 'shop.web', namespace: 'apps' },
      spec: {
        placementRefs: [{ name: 'web', rolloutStrategy }],
        manifestWorkTemplate: { workload: { manifests: [deployment(), settings] }, ...template },
      },
    },
  ];
  const ofSettings = { resource: 'configmaps', namespace: 'default', name: 'settings' };
  const ofWeb = { group: 'apps', resource: 'deployments', namespace: 'default', name: 'web' };

  test('is a unit on the clusters of its Placements, with its intents as marks', () => {
    const ignoreFields = [{ condition: 'OnSpokePresent', jsonPaths: ['.spec.replicas'] }];
    const { last, chosen } = new History().synth(
      replicaSet({
        deleteOption: { propagationPolicy: 'SelectivelyOrphan', selectivelyOrphans: { orphaningRules: [ofSettings] } },
        manifestConfigs: [
          { resourceIdentifier: ofSettings, updateStrategy: { type: 'CreateOnly' } },
          { resourceIdentifier: ofWeb, updateStrategy: { type: 'ServerSideApply', serverSideApply: { ignoreFields } } },
        ],
      }),
    );
    expect([chosen, last.warnings]).toEqual([['b', 'c'], []]);
    expect(last.unit('b', 'shop-web').objects.map(({ manifest }) => manifest.metadata.annotations)).toEqual([
      { 'fleetc.dev/create-only': 'true', 'fleetc.dev/prune': 'never' },
      { 'fleetc.dev/ignore-fields': '/spec/replicas' },
    ]);
  });

  test('does not deliver what it only reads', () => {
    const manifestConfigs = [{ resourceIdentifier: ofSettings, updateStrategy: { type: 'ReadOnly' } }];
    expect(new History().synth(replicaSet({ manifestConfigs })).last.objects('b')).toEqual([deployment()]);
  });

  test('an identifier may have wildcards, and names one kind even where no CRD gives the plural', () => {
    const custom = (kind: string) => ({ ...settings, apiVersion: 'acme.io/v1', kind });
    const workload = { manifests: [settings, custom('Issuer'), custom('Policy')] };
    const manifestConfigs = [
      { resourceIdentifier: { ...ofSettings, name: 'set*' }, updateStrategy: { type: 'CreateOnly' } },
      {
        resourceIdentifier: { ...ofSettings, group: 'acme.io', resource: 'policies' },
        updateStrategy: { type: 'ReadOnly' },
      },
    ];
    const objects = new History().synth(replicaSet({ workload, manifestConfigs })).last.objects('b');
    expect(objects.map(({ kind, metadata }) => [kind, metadata.annotations])).toEqual([
      ['ConfigMap', { 'fleetc.dev/create-only': 'true' }],
      ['Issuer', undefined],
    ]);
  });

  test('says what it cannot honour', () => {
    const sources = replicaSet({ executor: { subject: {} } }, { type: 'Progressive' });
    expect(codes(new History().trySynth(sources)).sort()).toEqual(['placement/ignored', 'placement/unsupported']);
  });
});

describe('pick', () => {
  const sources = (count: number, names: string[], retiring?: string) => [
    ...names.map((name) =>
      cluster(name, { region: name.slice(0, 2) }, name === retiring ? { retire: 'delete' } : undefined),
    ),
    deployment(),
    kind('Binding', 'web', { clusters: 'all', pick: { count, spreadBy: 'region' }, units: ['default'] }),
  ];
  const NAMES = ['eu1', 'eu2', 'eu3', 'us1', 'us2'];

  test('spreads, keeps its choices, and fills a vacancy where there are fewest', () => {
    const repo = new History().synth(sources(3, NAMES));
    expect(repo.chosen).toEqual(['eu1', 'eu2', 'us1']);
    expect(repo.synth(sources(3, ['ap1', 'eu0', ...NAMES])).chosen).toEqual(['eu1', 'eu2', 'us1']);
    expect(repo.synth(sources(4, ['eu0', 'za1', ...NAMES])).chosen).toEqual(['eu1', 'eu2', 'us1', 'za1']);
    expect(repo.synth(sources(3, ['eu0', 'za1', ...NAMES])).chosen).toEqual(['eu1', 'us1', 'za1']);
  });

  test('replaces a retiring cluster, which keeps its tombstone', () => {
    const repo = new History().synth(sources(2, NAMES)).synth(sources(2, NAMES, 'us1'));
    expect(repo.chosen).toEqual(['eu1', 'us1', 'us2']);
    expect(repo.last.unit('us1', 'default').entry.retire).toBe('delete');
  });

  test('reports a cluster without the label, and a shortfall', () => {
    expect(new History().trySynth([cluster('x'), ...sources(2, NAMES)]).errors).toMatchObject([
      { code: 'placement/no-spread-label', clusters: ['x'] },
    ]);
    expect(codes(new History().trySynth(sources(6, NAMES)))).toEqual(['placement/shortfall']);
  });
});

describe('replica division', () => {
  const expectSound = (weights: number[], totals: number) => {
    const sum = weights.reduce((a, b) => a + b);
    let before = weights.map(() => 0);
    for (let total = 0; total <= totals; total++) {
      const shares = apportion(total, weights);
      expect(shares.reduce((a, b) => a + b)).toBe(total);
      expect(shares.every((share, i) => share >= before[i]! && (weights[i]! > 0 || share === 0))).toBe(true);
      before = shares;
    }
    if (sum < 1000) expect(apportion(sum * 2, weights)).toEqual(weights.map((weight) => weight * 2));
  };

  test('of 170, 110 and 60 never lowers a share', () => expectSound([170, 110, 60], 50));

  test('adds up and never lowers a share, whatever the weights', () => {
    const weight = fc.oneof(fc.nat(5), fc.nat(1_000_000));
    const weights = fc.array(weight, { minLength: 1, maxLength: 12 }).filter((all) => all.some(Boolean));
    fc.assert(
      fc.property(weights, (all) => expectSound(all, 60)),
      { seed: 1 },
    );
  });

  const divided = (spec: object) => [
    ...Object.entries({ a: '170', b: '110', c: '60' }).map(([name, size]) => cluster(name, { size })),
    deployment(),
    everywhere,
    kind('ReplicaDivision', 'web', { target: { kind: 'Deployment', name: 'web' }, replicas: 17, ...spec }),
  ];
  const replicas = (repo: History) => repo.each(({ spec }) => spec.replicas);

  test.each([
    [{}, { a: 6, b: 6, c: 5 }],
    [{ weightFrom: 'size' }, { a: 9, b: 5, c: 3 }],
    [
      {
        weights: [
          { clusters: ['c'], weight: 0 },
          { clusters: 'all', weight: 1 },
        ],
      },
      { a: 9, b: 8, c: 0 },
    ],
  ])('by %j', (spec, shares) => {
    expect(replicas(new History().synth(divided(spec)))).toEqual(shares);
  });

  test.each([
    [{ weightFrom: 'sise' }, 'division/no-weight'],
    [{ weights: [{ clusters: ['c'], weight: 1 }] }, 'division/no-weight'],
    [{ weights: [{ clusters: 'all', weight: 0 }] }, 'division/no-weight'],
    [{ target: { name: 'wbe' } }, 'division/no-match'],
  ])('refuses %j', (spec, code) => {
    expect(codes(new History().trySynth(divided(spec)))).toEqual([code]);
  });

  test('gives no share to a cluster whose target has no replicas', () => {
    const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'web', namespace: 'default' } };
    const bindings = [
      kind('Binding', 'settings', { clusters: 'all', objects: [{ kind: 'ConfigMap' }] }),
      kind('Binding', 'web', { clusters: ['a', 'b'], units: ['default'] }),
    ];
    const sources = divided({ target: { name: 'web' } }).filter((document) => document !== everywhere);
    expect(replicas(new History().synth([...sources, settings, ...bindings]))).toEqual({ a: 9, b: 8 });
  });

  test.each([
    ['another unit is held', 'late', { a: 9, b: 8 }],
    ["the target's own unit is held", 'web', { a: 6, b: 6 }],
  ])('sets a share aside only for the target: on c, %s', (_name, held, shares) => {
    const repo = new History().program(() => {
      const app = new Fleet({ name: 'demo' });
      for (const name of ['a', 'b', 'c']) new Cluster(app, name);
      const mq = Fact.serviceAddress('a', { namespace: 'mq', name: 'nats' });
      const needs = ({ name }: { name: string }) => ({ mq: name === 'c' ? mq : Fact.known(0) });
      new Unit(app, 'web', { clusters: held === 'web' ? 'all' : ['a', 'b'], needs, objects: [deployment()] });
      if (held === 'late')
        new Unit(app, 'late', { clusters: ['c'], needs, objects: [deployment('x:1', { name: 'x' })] });
      new ReplicaDivision(app, 'web', { target: { kind: 'Deployment', name: 'web' }, replicas: 17 });
      return app;
    });
    expect(replicas(repo)).toEqual(shares);
  });

  test('in a program, covers the clusters that a pick chose', () => {
    const repo = new History().program(() => {
      const app = new Fleet({ name: 'demo' });
      const [big] = ['a', 'b', 'c'].map((name) => new Cluster(app, name));
      new Binding(app, 'web', {
        clusters: 'all',
        pick: { count: 2 },
        units: [new Unit(app, 'web', { objects: [deployment()] })],
      });
      const weights = [
        { clusters: [big!], weight: 3 },
        { clusters: 'all' as const, weight: 1 },
      ];
      new ReplicaDivision(app, 'web', { target: { kind: 'Deployment' }, replicas: 8, weights });
      return app;
    });
    expect(replicas(repo)).toEqual({ a: 6, b: 2 });
  });
});
