import { deployment } from '../rollout/support.js';
import { kind, tryCompile, yaml, yamlFleet } from '../support/fleet.js';

export const OCM = 'cluster.open-cluster-management.io';

export const ocmObject = (version: string, kind: string, name: string, spec: object, namespace?: string): any => ({
  apiVersion: `${OCM}/${version}`,
  kind,
  metadata: { name, ...(namespace && { namespace }) },
  spec,
});
export const setBinding = (name: string, namespace = 'apps') =>
  ocmObject('v1beta2', 'ManagedClusterSetBinding', name, { clusterSet: name }, namespace);
export const placement = (name: string, spec: object, namespace = 'apps') =>
  ocmObject('v1beta1', 'Placement', name, spec, namespace);
export const managedCluster = (name: string, { labels, annotations, taints, status }: any = {}) => ({
  apiVersion: `${OCM}/v1`,
  kind: 'ManagedCluster',
  metadata: { name, labels, annotations },
  spec: { hubAcceptsClient: true, taints },
  status,
});

export interface Round {
  readonly clusters: any[];
  /** Sets, their bindings, and whatever else is on the hub. */
  readonly sets: any[];
  readonly placements: any[];
}

export const keyOf = ({ metadata }: any) => `${metadata.namespace}/${metadata.name}`;

/** fleetc's answer for a hub's files. Each Placement delivers a Deployment, and those in `rolledOut` get a Rollout. */
export function compileHub({ clusters, sets, placements }: Round, { lock = {}, rolledOut = [] as string[] } = {}) {
  const users = placements.flatMap((each) => {
    const [key, { name }] = [keyOf(each), each.metadata];
    const override = { target: { unit: name }, image: 'shop/web:2' };
    return [
      deployment('shop/web:1', { name, annotations: { 'fleetc.dev/unit': name } }),
      kind('Binding', name, { placement: key, units: [name], optional: true }),
      ...(rolledOut.includes(key) ? [kind('Rollout', name, { placement: key, override })] : []),
    ];
  });
  const documents = JSON.parse(JSON.stringify([...clusters, ...sets, ...placements, ...users]));
  const result = tryCompile(yamlFleet({ 'hub.yaml': yaml(...documents) }), { lock });
  const on = (unit: string) =>
    result.plan.clusters.flatMap(({ cluster, units }) => (units.some(({ name }) => name === unit) ? cluster.name : []));
  const wavesOf = (name: string) =>
    result.rollouts.find((rollout) => rollout.name === name)?.waves.map((wave) => wave.clusters);
  const byPlacement = <T>(read: (name: string) => T) =>
    Object.fromEntries(placements.map((each) => [keyOf(each), read(each.metadata.name)]));
  return { ...result, lock: Object.fromEntries(result.lock), chosen: byPlacement(on), waves: byPlacement(wavesOf) };
}

export const requiring = (...celExpressions: string[]) => ({
  predicates: [{ requiredClusterSelector: { celSelector: { celExpressions } } }],
});

/** One cluster that reports much, one whose lists and maps are empty, and one that has never reported. */
export const UNEVEN_CLUSTERS = [
  managedCluster('full', {
    labels: { env: 'prod', size: '12' },
    annotations: { 'open-cluster-management.io/team': 'a' },
    taints: [{ key: 'old', value: '', effect: 'PreferNoSelect', timeAdded: '2020-01-01T00:00:00Z' }],
    status: {
      clusterClaims: [{ name: 'cloud', value: 'aws' }],
      allocatable: { cpu: '4000m', memory: '2048Mi', pods: 110, disk: '1.5Gi', gpu: '0.5', fpga: '1.250' },
      capacity: { cpu: 4, memory: '16283492Ki', pods: '1000', disk: '20000000' },
      version: { kubernetes: 'v1.31.0' },
      conditions: [
        { type: 'Joined', status: 'True', reason: 'Joined', message: '', lastTransitionTime: '2020-01-01T00:00:00Z' },
      ],
    },
  }),
  managedCluster('hollow', {
    taints: [],
    status: { clusterClaims: [], allocatable: {}, capacity: {}, conditions: [] },
  }),
  managedCluster('new'),
];

const ALL = 'full,hollow,new';

/** Expressions, and which of `UNEVEN_CLUSTERS` OCM's controller chooses by each. */
export const EXPRESSIONS = [
  ['has($.status)', ALL],
  ['has($.status.version)', ALL],
  ['!has($.status.version.kubernetes)', 'hollow,new'],
  ['$.status.version.kubernetes >= "v1.30"', 'full'],
  ['has($.status.conditions)', ALL],
  ['$.status.conditions == null', 'new'],
  ['size($.status.conditions) == 0', 'hollow'],
  ['!$.status.conditions.exists(c, c.status == "False")', 'full,hollow'],
  ['!has($.status.clusterClaims)', 'hollow,new'],
  ['$.status.clusterClaims.all(c, c.value != "gcp")', 'full'],
  ['has($.spec.taints)', 'full'],
  ['size($.spec.taints) == 0', ''],
  ['$.spec.taints.exists(t, has(t.value))', ''],
  ['timestamp($.spec.taints[0].timeAdded) < timestamp("2021-01-01T00:00:00Z")', 'full'],
  ['has($.spec.taints[0].key) && !has($.spec.taints[0].value)', 'full'],
  ['has($.status.allocatable)', 'full'],
  ['int($.status.allocatable.cpu) >= 4', 'full'],
  ['$.status.allocatable.memory == "2Gi"', 'full'],
  ['$.status.allocatable.pods == "110"', 'full'],
  ['$.status.allocatable.pods > 100', ''],
  ['$.status.allocatable.disk == "1536Mi"', 'full'],
  ['$.status.allocatable.gpu == "500m"', 'full'],
  ['$.status.allocatable.fpga == "1.250"', 'full'],
  ['$.status.capacity.cpu == "4"', 'full'],
  ['$.status.capacity.pods == "1k"', 'full'],
  ['$.status.capacity.disk == "20M"', 'full'],
  ['$.status.capacity.memory == "16283492Ki"', 'full'],
  ['has($.metadata.annotations)', 'full'],
  ['size($.metadata.annotations) == 1', 'full'],
  ['!("x" in $.metadata.annotations)', 'full'],
  ['size($.metadata.labels) == 1', 'hollow,new'],
  ['$.metadata.labels.exists(k, k == "env")', 'full'],
  ['$.metadata.labels[?"env"].orValue("x") != "prod"', 'hollow,new'],
  ['$.metadata.labels["absent"] == "x" || $.metadata.name == "new"', 'new'],
  ['$.metadata.name', ''],
  ['$.metadata.name.split("l").size() == 3', 'full,hollow'],
  ['$.metadata.name.matches("(?i)^FULL")', 'full'],
  ['$.kind == "ManagedCluster" && !has($.metadata.deletionTimestamp)', ALL],
].map(([source, chosen]) => [source!.replaceAll('$', 'managedCluster'), chosen!] as const);

const scoredBy = (scoreCoordinate: object) => ({ prioritizerPolicy: { configurations: [{ scoreCoordinate }] } });

/** Placements that OCM's controller calls misconfigured, each after what fleetc says of it. */
export const MISCONFIGURED: [string, object][] = [
  ['is text, and no percentage', { decisionStrategy: { groupStrategy: { clustersPerDecisionGroup: '2' } } }],
  ['the type AddOn has no addOn', scoredBy({ type: 'AddOn', builtIn: 'Balance' })],
  ['the type BuiltIn has no builtIn', scoredBy({ addOn: { resourceName: 'usage', scoreName: 'cpu' } })],
  ['does not take cel.bind()', requiring('cel.bind(name, managedCluster.metadata.name, name != "")')],
];

/** 28% of 25 is 7, and a little more in floating point. */
export const ROUNDED_UP: Round = {
  clusters: Array.from({ length: 25 }, (_, i) => managedCluster(`c${i + 10}`)),
  sets: [setBinding('global')],
  placements: [placement('web', { decisionStrategy: { groupStrategy: { clustersPerDecisionGroup: '28%' } } })],
};

export const STRAY_DECISION: Round = {
  clusters: [managedCluster('a'), managedCluster('b')],
  sets: [
    setBinding('global'),
    {
      apiVersion: `${OCM}/v1beta1`,
      kind: 'PlacementDecision',
      metadata: { name: 'other-decision-1', namespace: 'apps-2', labels: { [`${OCM}/placement`]: 'other' } },
      status: { decisions: [{ clusterName: 'a', reason: '' }] },
    },
  ],
  placements: [placement('web', { numberOfClusters: 1 })],
};
