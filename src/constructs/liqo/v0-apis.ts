// The two ForeignCluster schemas. Both call themselves discovery.liqo.io/v1alpha1.
import type { Gate, Readout } from '../core.js';
import { conditionStatus, hasCondition, type Ref } from './api.js';

export interface ForeignClusterFields {
  readonly authUrl: string;
  readonly join: boolean;
  readonly trust?: 'Trusted' | 'Untrusted';
  /** Where Liqo is installed. */
  readonly namespace: string;
}

export interface V0Api {
  readonly idConfigMap: { readonly name: string; readonly key: string };
  /** Liqo's own name for the ForeignCluster of an incoming peer, so that the two are one object. */
  readonly namedBy: 'id' | 'name';
  readonly labels: Readonly<Record<string, string>>;
  readonly spec: (fields: ForeignClusterFields) => object;
  readonly joined: Pick<Gate, 'expression' | 'failure'>;
  /** CEL that is true when joining is turned off. */
  readonly declined: string;
  /** CEL for each part of a peering's state. */
  readonly state: Readonly<Record<'outgoing' | 'incoming' | 'auth' | 'network', string>>;
}

const CONDITIONS = 'object.status.peeringConditions';

export const V0_APIS = {
  'v0.10': {
    idConfigMap: { name: 'liqo-clusterid-configmap', key: 'CLUSTER_ID' },
    namedBy: 'name',
    labels: {},
    spec: ({ authUrl, join, trust }) => ({
      foreignAuthUrl: authUrl,
      outgoingPeeringEnabled: join ? 'Yes' : 'No',
      insecureSkipTLSVerify: trust && trust === 'Untrusted',
    }),
    joined: {
      expression: [
        hasCondition(CONDITIONS, 'AuthenticationStatus', 'Established'),
        hasCondition(CONDITIONS, 'OutgoingPeering', 'Established'),
        hasCondition(CONDITIONS, 'NetworkStatus', 'Established', 'External'),
      ].join(' && '),
      failure: [
        hasCondition(CONDITIONS, 'AuthenticationStatus', 'Denied'),
        hasCondition(CONDITIONS, 'OutgoingPeering', 'Denied'),
        hasCondition(CONDITIONS, 'ProcessForeignClusterStatus', 'Error'),
      ].join(' || '),
    },
    declined: 'object.spec.outgoingPeeringEnabled == "No"',
    state: {
      outgoing: conditionStatus(CONDITIONS, 'OutgoingPeering'),
      incoming: conditionStatus(CONDITIONS, 'IncomingPeering'),
      auth: conditionStatus(CONDITIONS, 'AuthenticationStatus'),
      network: conditionStatus(CONDITIONS, 'NetworkStatus'),
    },
  },
  '2021-07': {
    idConfigMap: { name: 'cluster-id', key: 'cluster-id' },
    namedBy: 'id',
    labels: { 'discovery.liqo.io/discovery-type': 'Manual' },
    // Without the namespace or the ID, Liqo would overwrite trustMode.
    spec: ({ authUrl, join, trust, namespace }) => ({
      authUrl,
      join,
      trustMode: trust,
      namespace,
      discoveryType: 'Manual',
    }),
    joined: {
      expression:
        'object.status.authStatus == "Accepted" && object.status.outgoing.joinPhase == "Established" && object.status.network.tunnelEndpoint.available',
      // EmptyRefused is retried once there is a token.
      failure: 'object.status.authStatus == "Refused"',
    },
    declined: '!object.spec.join',
    state: {
      outgoing: 'object.?status.?outgoing.?joinPhase.orValue("None")',
      incoming: 'object.?status.?incoming.?joinPhase.orValue("None")',
      auth: 'object.?status.?authStatus.orValue("Pending")',
      network: 'object.?status.?network.?tunnelEndpoint.?available.orValue(false) ? "Established" : "None"',
    },
  },
} satisfies Record<string, V0Api>;

export function stateOf(api: V0Api, foreignCluster: Ref): Record<string, Readout> {
  return Object.fromEntries(
    Object.entries(api.state).map(([name, expression]) => [name, { ...foreignCluster, expression }]),
  );
}

/**
 * Each direction's phase as Liqo derives it from ResourceRequests with `useNewAuth`. Liqo stops updating the
 * ForeignCluster when it finds two, so they are read at the source.
 */
export function phasesFromRequests(peerId: string): Record<string, Readout> {
  const withdrawing = 'has(r.spec.withdrawalTimestamp) && !r.?status.?offerWithdrawalTimestamp.hasValue()';
  const phase = (labels: Record<string, string>): Readout => ({
    ...{ apiVersion: 'discovery.liqo.io/v1alpha1', kind: 'ResourceRequest', labels },
    expression: `size(objects) == 0 ? "None" : size(objects) > 1 ? "Error: more than one ResourceRequest" : objects.exists(r, ${withdrawing}) ? "Disconnecting" : "Established"`,
  });
  return {
    outgoing: phase({ 'liqo.io/replication': 'true', 'liqo.io/remoteID': peerId }),
    incoming: phase({ 'liqo.io/originID': peerId }),
  };
}
