import { once, remember } from '../../model/collections.js';
import { FleetError } from '../../model/diagnostic.js';
import { canonicalJson } from '../../model/json.js';
import { describeRef, type Manifest } from '../../model/manifest.js';
import { formatSelector } from '../../model/selector.js';
import { hubOf } from '../../model/specs/delivery.js';
import type { FactObject } from '../../model/specs/fact.js';
import { tolerate } from '../kube/errors.js';
import type { Site } from '../scene.js';

/** What facts are made from: a view of one cluster, for one run. Whatever cannot be told throws. */
export interface ClusterReader {
  /** Nothing if it does not exist. */
  readonly object: (ref: FactObject) => Promise<Manifest | undefined>;
  /** In the server's order. Nothing if they may not be listed. */
  readonly nodes: () => Promise<readonly Manifest[] | undefined>;
  /** The URL of the cluster's API server. */
  readonly server: () => string | undefined | Promise<string | undefined>;
}

/** The one place that decides how a cluster is read. */
export function readerOf(site: Site): ClusterReader {
  const hub = hubOf(site.tree.cluster(site.cluster).delivery);
  if (hub !== undefined) throw new FleetError(`facts cannot be read through the hub ${hub}`);
  return directReader(site);
}

/** Reads each object once, so all facts about it agree with each other. */
function directReader({ tree, cluster, connections }: Site): ClusterReader {
  const { context } = tree.cluster(cluster);
  const client = connections.to({ context });
  const objects = new Map<string, Promise<Manifest | undefined>>();
  const find = async ({ labels, ...ref }: FactObject): Promise<Manifest | undefined> => {
    if (!labels) return client.get(ref);
    const [first, ...others] = await client.list(ref, {
      namespace: ref.namespace,
      labelSelector: formatSelector({ matchLabels: labels }),
      keep: ({ metadata }) => metadata.name === ref.name,
    });
    if (others.length === 0) return first;
    throw new FleetError(`${others.length + 1} objects match ${describeRef(ref)}; add a namespace or labels`);
  };
  return {
    object: (ref) => remember(objects, canonicalJson(ref), () => find(ref)),
    nodes: once(() => client.list({ apiVersion: 'v1', kind: 'Node' }).catch(tolerate(403))),
    server: () => connections.kubeconfig.endpoint(context).cluster.server,
  };
}
