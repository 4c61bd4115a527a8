import { API_GROUP } from './manifest.js';

/** What a cluster's file remembers of its listing, so that a refresh can tell the source's fields from the user's. */
export const NOTE = {
  name: `inventory.${API_GROUP}/name`,
  source: `inventory.${API_GROUP}/source`,
  labels: `inventory.${API_GROUP}/labels`,
  annotations: `inventory.${API_GROUP}/annotations`,
  /** Of a ManagedCluster, the optional fields and the keys of the annotations that were left on the hub. */
  omitted: `inventory.${API_GROUP}/omitted`,
};

/** What a cluster's agent tells the hub. */
export const REPORTED_FIELDS = ['status.clusterClaims', 'status.version', 'status.allocatable', 'status.capacity'];

/** The fields of a ManagedCluster that every import has. */
export const IMPORTED_FIELDS = ['spec.taints', ...REPORTED_FIELDS];

/** The fields that are imported only where a Placement reads them, since they change often or matter little. */
export const OPTIONAL_FIELDS = ['spec.leaseDurationSeconds', 'status.conditions'];
