// The objects of one direction: the provider admits the consumer, which then asks for resources and uses them.
import { SecretReference, type Gate, type Readout } from '../core.js';
import { conditionStatus, foreignCluster, hasCondition, objectAbout, refAbout, refIn } from './api.js';
import { REMOTE_ID, tenantNamespace, type Peer } from './api.js';
import { oncePer, type Placement } from './placements.js';
import type { LiqoClusterSettings, LiqoOffloadingProps, LiqoPeeringOptions } from './settings.js';
import type { Link } from './topology.js';

export type LiqoLink = Link<LiqoClusterSettings, LiqoPeeringOptions>;

const RBAC = 'rbac.authorization.k8s.io';
const CONDITIONS = 'object.status.conditions';
const moduleConditions = (module: string): string => `object.status.modules.${module}.conditions`;

export function userOf({ consumer, options }: { consumer: Peer; options: LiqoPeeringOptions }): string {
  return options.user ?? consumer.id;
}

/** On the provider. */
export function tenant({ consumer, options }: LiqoLink): Placement {
  return tenants(options)(consumer);
}

const tenants = oncePer((options: LiqoPeeringOptions) => oncePer((consumer: Peer) => tenantOf(consumer, options)));

function tenantOf(consumer: Peer, options: LiqoPeeringOptions): Placement {
  const ref = refAbout(consumer, 'Tenant');
  const tenantCondition = options.cordoned ? 'Cordoned' : 'Active';
  const role = 'liqo-remote-controlplane';
  const binding = { ...ref, apiVersion: `${RBAC}/v1`, kind: 'RoleBinding', name: `liqo-binding-${role}` };
  return {
    readyWhen: [{ ...ref, expression: 'object.status.tenantNamespace != ""' }],
    objects: [
      objectAbout(consumer, binding, {
        roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
        subjects: [{ apiGroup: RBAC, kind: 'User', name: userOf({ consumer, options }) }],
      }),
      // The other policy needs a live exchange of nonce and signature.
      objectAbout(consumer, ref, {
        spec: { clusterID: consumer.id, authzPolicy: 'TolerateNoHandshake', tenantCondition },
      }),
    ],
  };
}

const isReachable = oncePer((provider: Peer): Gate[] => [
  // Liqo writes Error for each probe that fails, and probes again.
  { ...foreignCluster(provider), expression: hasCondition(CONDITIONS, 'APIServerStatus', 'Established') },
]);

/** On the consumer. */
export function identity({ consumer, provider, options }: LiqoLink): Placement {
  const secret = SecretReference.manifest({
    name: 'controlplane-identity',
    namespace: tenantNamespace(provider),
    labels: { [REMOTE_ID]: provider.id, 'liqo.io/identity-type': 'ControlPlane' },
    annotations: { 'liqo.io/remote-tenant-namespace': tenantNamespace(consumer) },
    data: {
      kubeconfig: options.kubeconfig ?? {
        key: `liqo-${consumer.cluster.firstName}-to-${provider.cluster.firstName}-kubeconfig`,
      },
    },
  });
  // A Secret alone does not make Liqo create the ForeignCluster.
  return { readyWhen: options.network === false ? [] : isReachable(provider), objects: [secret] };
}

export function sliceName({ provider, options }: { provider: Peer; options: LiqoPeeringOptions }): string {
  return options.sliceName ?? provider.id;
}

/** On the consumer. Liqo adds `spec.csr` and `spec.consumerClusterID`. */
export function slice({ provider, options }: LiqoLink): Placement {
  return slices(options)(provider);
}

const slices = oncePer((options: LiqoPeeringOptions) => oncePer((provider: Peer) => sliceOf(provider, options)));

function sliceOf(provider: Peer, options: LiqoPeeringOptions): Placement {
  const ref = refAbout(provider, 'ResourceSlice', sliceName({ provider, options }));
  const accepted: Gate = {
    ...ref,
    expression: ['Authentication', 'Resources'].map((type) => hasCondition(CONDITIONS, type, 'Accepted')).join(' && '),
    failure: `${CONDITIONS}.exists(c, c.status == "Denied")`,
  };
  const node = hasCondition(moduleConditions('offloading'), 'OffloadingNodeStatus', 'Ready');
  const object = objectAbout(provider, ref, {
    labels: { 'liqo.io/replication': 'true', 'liqo.io/remoteID': provider.id },
    annotations: { 'liqo.io/create-virtual-node': 'true' },
    spec: { class: 'default', providerClusterID: provider.id, resources: options.resources },
  });
  return { readyWhen: [accepted, { ...foreignCluster(provider), expression: node }], objects: [object] };
}

/** A peering as one side sees it: `outgoing` is its virtual node for the peer, `incoming` the peer's Tenant. */
export function peeringState(peer: Peer): Record<string, Readout> {
  const shown = (path: string, type: string): Readout => ({
    ...foreignCluster(peer),
    expression: conditionStatus(path, type),
  });
  return {
    outgoing: shown(moduleConditions('offloading'), 'OffloadingNodeStatus'),
    incoming: shown(moduleConditions('authentication'), 'AuthTenantStatus'),
    network: shown(moduleConditions('networking'), 'NetworkConnectionStatus'),
    apiServer: shown(CONDITIONS, 'APIServerStatus'),
  };
}

/** Without `providers`, the namespace goes to all of them. */
export function namespaceOffloading(
  namespace: string,
  { remoteName, pods = 'LocalAndRemote' }: LiqoOffloadingProps,
  providers?: readonly Peer[],
): Placement {
  const { apiVersion, kind, ...metadata } = refIn(namespace, 'NamespaceOffloading', 'offloading');
  const mapping = !remoteName ? 'DefaultName' : remoteName === namespace ? 'EnforceSameName' : 'SelectedName';
  const values = providers?.map(({ id }) => id).sort();
  const spec = {
    namespaceMappingStrategy: mapping,
    remoteNamespaceName: mapping === 'SelectedName' ? remoteName : undefined,
    podOffloadingStrategy: pods,
    clusterSelector: values && {
      nodeSelectorTerms: [{ matchExpressions: [{ key: REMOTE_ID, operator: 'In', values }] }],
    },
  };
  const [ref, phase] = [{ apiVersion, kind, ...metadata }, 'object.status.offloadingPhase'];
  const current = 'object.status.observedGeneration == object.metadata.generation';
  return {
    readyWhen: [
      {
        ...ref,
        expression: `${phase} == "Ready" && ${current}`,
        failure: `${phase} in ["SomeFailed", "AllFailed"] && ${current}`,
      },
    ],
    // Liqo's webhook changes a pod only as it is created.
    beforeNamespaces: [namespace],
    shows: { phase: { ...ref, expression: phase } },
    objects: [{ apiVersion, kind, metadata, spec }],
  };
}
