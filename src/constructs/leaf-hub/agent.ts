import { marks, type KubernetesObject } from '../core.js';
import { OCM_NAMESPACE, RBAC } from './names.js';
import type { LeafHubsProps } from './props.js';
import { grant, rule } from './rbac.js';
import { kafkaAccess } from './secrets.js';

const AGENT = 'hub-of-hubs-agent';
const SYSTEM_NAMESPACE = 'hoh-system';
const CONFIG_GROUP = 'hub-of-hubs.open-cluster-management.io';
const CLUSTER_GROUP = 'cluster.open-cluster-management.io';
const KUBECONFIG_FOLDER = '/var/run/secrets/hypershift';

const READ = ['get', 'list', 'watch'];
const MANAGE = [...READ, 'create', 'update', 'patch', 'delete'];
const RULES = [
  rule(CONFIG_GROUP, ['configs'], MANAGE),
  rule('app.k8s.io', ['applications'], MANAGE),
  rule('apps.open-cluster-management.io', ['*'], MANAGE),
  rule('policy.open-cluster-management.io', ['*'], MANAGE),
  rule(CLUSTER_GROUP, ['placements', 'managedclustersets', 'managedclustersetbindings'], MANAGE),
  rule('', ['namespaces', 'pods', 'configmaps', 'events'], MANAGE),
  rule(RBAC, ['clusterrolebindings'], MANAGE),
  rule(
    CLUSTER_GROUP,
    [
      'managedclusters',
      'managedclusters/finalizers',
      'placementdecisions',
      'placementdecisions/finalizers',
      'placements/finalizers',
    ],
    [...READ, 'update'],
  ),
  rule(CLUSTER_GROUP, ['managedclustersets/join', 'managedclustersets/bind'], ['create', 'delete']),
  rule('coordination.k8s.io', ['leases'], ['get', 'create', 'update', 'delete']),
  rule('', ['users', 'groups', 'serviceaccounts'], ['impersonate']),
];

// What the agent keeps in these is a copy of the global hub's, so they leave with it.
const LEAVES_WITH_AGENT = marks({ prune: 'allow' });

/** The global hub writes these objects and has checked them, so the schema lets every field through. */
const CONFIG_CRD: KubernetesObject = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `configs.${CONFIG_GROUP}`, annotations: LEAVES_WITH_AGENT },
  spec: {
    group: CONFIG_GROUP,
    names: { kind: 'Config', listKind: 'ConfigList', plural: 'configs', singular: 'config' },
    scope: 'Namespaced',
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

/** What the agent needs in the leaf hub's own API, wherever it runs. */
export const AGENT_BASE: readonly KubernetesObject[] = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: SYSTEM_NAMESPACE, annotations: LEAVES_WITH_AGENT } },
  CONFIG_CRD,
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'sync-intervals', namespace: SYSTEM_NAMESPACE },
    data: { managed_clusters: '5s', policies: '5s', control_info: '60m' },
  },
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: AGENT, namespace: OCM_NAMESPACE } },
  ...grant({ role: AGENT, binding: AGENT }, { namespace: OCM_NAMESPACE, name: AGENT }, RULES),
];

export function agentImageOf({ agentImage }: LeafHubsProps): string {
  return agentImage ?? `quay.io/open-cluster-management-hub-of-hubs/${AGENT}:latest`;
}

/** The agent with its Kafka Secret: on the leaf hub, or in `hostedIn` beside a hosted control plane. */
export function agentWorkload(leafHub: string, props: LeafHubsProps, hostedIn?: string): KubernetesObject[] {
  const namespace = hostedIn ?? OCM_NAMESPACE;
  const kafka = kafkaAccess(namespace, props);
  const podNamespace = { valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } } };
  const container = {
    name: AGENT,
    image: agentImageOf(props),
    imagePullPolicy: 'Always',
    args: [
      '--zap-devel=true',
      '--pod-namespace=$(POD_NAMESPACE)',
      `--leaf-hub-name=${leafHub}`,
      '--enforce-hoh-rbac=false',
      '--transport-type=kafka',
      ...kafka.args,
      ...(hostedIn ? [`--kubeconfig=${KUBECONFIG_FOLDER}/kubeconfig`] : []),
    ],
    env: [
      { name: 'POD_NAMESPACE', ...podNamespace },
      { name: 'WATCH_NAMESPACE', ...(hostedIn ? { value: OCM_NAMESPACE } : podNamespace) },
      ...kafka.env,
    ],
    ...(hostedIn && { volumeMounts: [{ name: 'kubeconfig', mountPath: KUBECONFIG_FOLDER, readOnly: true }] }),
  };
  const pod = {
    serviceAccountName: hostedIn ? 'default' : AGENT,
    containers: [container],
    ...(hostedIn && { volumes: [{ name: 'kubeconfig', secret: { secretName: 'service-network-admin-kubeconfig' } }] }),
  };
  const labels = { name: AGENT };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: AGENT, namespace },
    spec: { replicas: 1, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  };
  return [...kafka.secrets, deployment];
}
