/** By the minor version that stopped serving them: an API version, what replaces it, and the kinds if not all went. */
const REMOVED: Readonly<Record<number, readonly (readonly [string, string, string?])[]>> = {
  16: [
    ['extensions/v1beta1', 'apps/v1', 'Deployment DaemonSet ReplicaSet'],
    ['extensions/v1beta1', 'networking.k8s.io/v1', 'NetworkPolicy'],
    ['extensions/v1beta1', 'Pod Security Admission', 'PodSecurityPolicy'],
    ['apps/v1beta1', 'apps/v1'],
    ['apps/v1beta2', 'apps/v1'],
  ],
  22: [
    ['extensions/v1beta1', 'networking.k8s.io/v1', 'Ingress'],
    ['networking.k8s.io/v1beta1', 'networking.k8s.io/v1', 'Ingress IngressClass'],
    [
      'admissionregistration.k8s.io/v1beta1',
      'admissionregistration.k8s.io/v1',
      'MutatingWebhookConfiguration ValidatingWebhookConfiguration',
    ],
    ['apiextensions.k8s.io/v1beta1', 'apiextensions.k8s.io/v1'],
    ['apiregistration.k8s.io/v1beta1', 'apiregistration.k8s.io/v1'],
    ['certificates.k8s.io/v1beta1', 'certificates.k8s.io/v1', 'CertificateSigningRequest'],
    ['coordination.k8s.io/v1beta1', 'coordination.k8s.io/v1', 'Lease'],
    ['rbac.authorization.k8s.io/v1beta1', 'rbac.authorization.k8s.io/v1'],
    ['scheduling.k8s.io/v1beta1', 'scheduling.k8s.io/v1', 'PriorityClass'],
    ['storage.k8s.io/v1beta1', 'storage.k8s.io/v1', 'CSIDriver CSINode StorageClass VolumeAttachment'],
  ],
  25: [
    ['batch/v1beta1', 'batch/v1'],
    ['discovery.k8s.io/v1beta1', 'discovery.k8s.io/v1'],
    ['events.k8s.io/v1beta1', 'events.k8s.io/v1'],
    ['autoscaling/v2beta1', 'autoscaling/v2'],
    ['policy/v1beta1', 'policy/v1', 'PodDisruptionBudget'],
    ['policy/v1beta1', 'Pod Security Admission', 'PodSecurityPolicy'],
    ['node.k8s.io/v1beta1', 'node.k8s.io/v1'],
  ],
  26: [
    ['autoscaling/v2beta2', 'autoscaling/v2'],
    ['flowcontrol.apiserver.k8s.io/v1beta1', 'flowcontrol.apiserver.k8s.io/v1'],
  ],
  27: [['storage.k8s.io/v1beta1', 'storage.k8s.io/v1', 'CSIStorageCapacity']],
  29: [['flowcontrol.apiserver.k8s.io/v1beta2', 'flowcontrol.apiserver.k8s.io/v1']],
  32: [['flowcontrol.apiserver.k8s.io/v1beta3', 'flowcontrol.apiserver.k8s.io/v1']],
};

export const REMOVED_APIS = Object.entries(REMOVED).flatMap(([minor, rows]) =>
  rows.map(([apiVersion, replacement, kinds]) => ({
    minor: Number(minor),
    apiVersion,
    replacement,
    kinds: kinds?.split(' '),
  })),
);

export function removalOf(apiVersion: string, kind: string): (typeof REMOVED_APIS)[number] | undefined {
  return REMOVED_APIS.find((row) => row.apiVersion === apiVersion && (row.kinds?.includes(kind) ?? true));
}
