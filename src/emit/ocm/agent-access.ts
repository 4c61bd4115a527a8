import type { KindInfo } from '../../model/kinds.js';
import type { Manifest } from '../../model/manifest.js';
import { PURPOSE, type Purpose } from '../../model/ocm/work.js';

/** What the work agent may read, write and delete as OCM installs it. It may not patch a CRD. */
const STOCK = new Set([
  ...['configmaps', 'namespaces', 'persistentvolumeclaims', 'pods', 'replicationcontrollers'],
  ...['secrets', 'serviceaccounts', 'services'],
  ...['daemonsets', 'deployments', 'replicasets', 'statefulsets'].map((plural) => `${plural}.apps`),
  ...['clusterrolebindings', 'clusterroles', 'rolebindings', 'roles'].map(
    (plural) => `${plural}.rbac.authorization.k8s.io`,
  ),
  ...['cronjobs.batch', 'jobs.batch', 'horizontalpodautoscalers.autoscaling', 'poddisruptionbudgets.policy'],
  ...['ingresses.networking.k8s.io', 'networkpolicies.networking.k8s.io', 'priorityclasses.scheduling.k8s.io'],
]);
const CRDS = 'customresourcedefinitions.apiextensions.k8s.io';

const READ = ['get', 'list', 'watch'];
const WRITE = [...READ, 'create', 'update', 'patch', 'delete'];

/**
 * The ClusterRole that lets the agent use a strategy on a kind, if it needs one. There is one for each kind, the same
 * in every work, and it is never pruned: the agent still needs it to delete the last object of that kind.
 */
export function agentRole({ group, plural }: KindInfo, strategy: string): Manifest | undefined {
  const resource = group ? `${plural}.${group}` : plural;
  if (STOCK.has(resource) || (resource === CRDS && strategy !== 'ServerSideApply')) return undefined;
  const reads = strategy === 'ReadOnly';
  return {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: {
      name: `fleetc:work-agent:${reads ? 'read' : 'write'}:${resource}`,
      labels: { 'open-cluster-management.io/aggregate-to-work': 'true' },
      annotations: { [PURPOSE]: 'agent-access' satisfies Purpose },
    },
    rules: [{ apiGroups: [group], resources: [plural], verbs: reads ? READ : WRITE }],
  };
}
