// Names that hub-of-hubs, ACM and OpenShift fix.

export const OCM_NAMESPACE = 'open-cluster-management';
export const MARKETPLACE = 'openshift-marketplace';
export const CATALOGUE_SOURCE = 'redhat-operators';
export const ACM_PACKAGE = 'advanced-cluster-management';
export const MCE_PACKAGE = 'multicluster-engine';
export const CHANNEL_SERVICE = 'channels-apps-open-cluster-management-webhook-svc';
export const RBAC = 'rbac.authorization.k8s.io';
export const OLM = 'operators.coreos.com';
