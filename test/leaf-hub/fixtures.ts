export const SERVICE = 'channels-apps-open-cluster-management-webhook-svc';
export const SUBSCRIPTION = 'Subscription open-cluster-management/acm-operator-subscription';
export const MCH = 'MultiClusterHub open-cluster-management/multiclusterhub';
export const HOST = 'import.open-cluster-management.io/hosting-cluster-name';
export const DEPLOYMENT = 'cluster.open-cluster-management.io/hypershiftdeployment';

export function hostedAs(deployment: string, host = 'local-cluster') {
  return {
    'import.open-cluster-management.io/klusterlet-deploy-mode': 'Hosted',
    [HOST]: host,
    [DEPLOYMENT]: deployment,
  };
}

export function components(values: Record<string, string>) {
  const entries = Object.entries(values).map(([name, status]) => [name, { status }]);
  return { status: { phase: 'Installing', components: Object.fromEntries(entries) } };
}

function packageManifest(name: string, channel: string, version: string, relatedImages: string[]) {
  const current = { name: channel, currentCSV: `${name}.v${version}`, currentCSVDesc: { relatedImages } };
  return {
    apiVersion: 'packages.operators.coreos.com/v1',
    kind: 'PackageManifest',
    metadata: { name, namespace: 'openshift-marketplace', labels: { catalog: 'redhat-operators' } },
    status: { defaultChannel: channel, channels: [{ name: 'old', currentCSV: `${name}.v1.0.0` }, current] },
  };
}

export const PROPAGATOR = 'r.example/rhacm2/governance-policy-propagator-rhel8@sha256:0123abcd';
export const acm = (minor = '2.5') =>
  packageManifest('advanced-cluster-management', `release-${minor}`, `${minor}.1`, [
    PROPAGATOR,
    'r.example:5000/rhacm2/multicluster-operators-channel-rhel8:v2',
  ]);
export const mce = () =>
  packageManifest('multicluster-engine', 'stable-2.0', '2.0.1', ['r.example/mce/registration-rhel8:v2']);

export function hypershiftDeployment(name: string, hostingNamespace?: string) {
  return {
    apiVersion: 'cluster.open-cluster-management.io/v1alpha1',
    kind: 'HypershiftDeployment',
    metadata: { name, namespace: 'ns1' },
    spec: {
      hostingCluster: 'local-cluster',
      infrastructure: { configure: false },
      ...(hostingNamespace !== undefined && { hostingNamespace }),
    },
  };
}
