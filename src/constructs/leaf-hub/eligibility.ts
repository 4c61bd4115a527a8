import type { ClusterView } from '../core.js';

export const DEPLOY_MODE = 'import.open-cluster-management.io/klusterlet-deploy-mode';
export const HOSTING_CLUSTER = 'import.open-cluster-management.io/hosting-cluster-name';
const DEPLOYMENT = 'cluster.open-cluster-management.io/hypershiftdeployment';

/** A cluster whose control plane HyperShift runs on another. */
export interface HostedCluster {
  readonly cluster: ClusterView;
  readonly host: string;
  /** Its HypershiftDeployment on the global hub. */
  readonly deployment: { readonly namespace: string; readonly name: string };
}

/** Availability has no say: it flaps, and a work that left the output would be deleted. */
export function isEligible(cluster: ClusterView): boolean {
  return (
    cluster.label('vendor') === 'OpenShift' && cluster.name !== 'local-cluster' && cluster.label('hoh') !== 'disabled'
  );
}

export function isHosted({ annotations }: ClusterView): boolean {
  return annotations[DEPLOY_MODE] === 'Hosted';
}

/** Where a hosted cluster runs, or what is wrong with its annotations. */
export function hostingOf(cluster: ClusterView): HostedCluster | { readonly problem: string; readonly fix: string } {
  const { [HOSTING_CLUSTER]: host, [DEPLOYMENT]: deployment } = cluster.annotations;
  if (!host) return { problem: `lacks the annotation ${HOSTING_CLUSTER}`, fix: 'name the cluster that hosts it there' };
  const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(deployment ?? '') ?? [];
  if (namespace && name) return { cluster, host, deployment: { namespace, name } };
  return {
    problem: deployment
      ? `has ${JSON.stringify(deployment)} as the annotation ${DEPLOYMENT}`
      : `lacks the annotation ${DEPLOYMENT}`,
    fix: 'write NAMESPACE/NAME of its HypershiftDeployment there',
  };
}
