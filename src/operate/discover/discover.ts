import { FleetError } from '../../base/diagnostic.js';
import { count, wildcard } from '../../base/text.js';
import { Connections, type ConnectionOptions } from '../../kube/connections.js';
import { matches, type LabelSelector } from '../../model/selector.js';
import { ClusterFiles, writeAll } from './cluster-files.js';
import { describeEdit, planRefresh, sourceName, type Listing } from './refresh.js';
import { argoClusters, kubeconfigContexts, managedClusters, type Listed } from './sources.js';

export interface DiscoverOptions extends ConnectionOptions {
  readonly from: Listing['from'];
  /** The kubeconfig context of the hub, or of Argo CD's cluster. */
  readonly context?: string;
  /** @default "argocd" */
  readonly namespace?: string;
  readonly hub?: Listing['hub'];
  /** A pattern with `*`, which narrows the clusters that are added, as `labels` does. */
  readonly match?: string;
  readonly labels?: LabelSelector;
  /** Compare, and write nothing. */
  readonly check?: boolean;
}

export interface Discovered {
  /** `sourceName` is what Argo CD calls the cluster, where that is no valid name here. */
  readonly added: readonly { readonly name: string; readonly file: string; readonly sourceName?: string }[];
  readonly changed: readonly { readonly name: string; readonly changes: readonly string[] }[];
  readonly unchanged: number;
  /** Declared from this source, which no longer lists them or is `deleting` them. Their files are kept. */
  readonly gone: readonly { readonly name: string; readonly file: string; readonly deleting?: boolean }[];
  /** ManagedClusters that report nothing just now. They keep what they last reported. */
  readonly silent: readonly string[];
}

/** Brings the clusters that the YAML below `folder` declares in line with a source. It removes none. */
export async function discoverClusters(folder: string, options: DiscoverOptions): Promise<Discovered> {
  const { from, context, namespace = 'argocd', hub, match = '*', labels = {} } = options;
  const source = { kubeconfig: from, ocm: `ocm:${context}`, argocd: `argocd:${context}/${namespace}` }[from];
  const pattern = wildcard(match);
  const wanted = (cluster: Listed): boolean => pattern.test(cluster.id) && matches(labels, cluster.labels);
  const files = new ClusterFiles(folder);
  const all = await list({ ...options, namespace }, files.expressions);
  if (!all.some(wanted)) {
    const found = all.length === 0 ? 'lists no cluster' : `lists ${count(all.length, 'cluster')}, and none matches`;
    throw new FleetError(`${source} ${found}; nothing was written`);
  }
  const refresh = planRefresh([...files.places.keys()], { from, source, all, wanted, hub });
  const texts = files.texts(refresh);
  if (!options.check) writeAll(texts);
  return {
    added: refresh.added.map((cluster) => ({
      name: cluster.metadata.name,
      file: files.newFile(cluster),
      sourceName: sourceName(cluster),
    })),
    changed: refresh.updated.map(({ cluster, edits }) => ({
      name: cluster.metadata.name,
      changes: edits.flatMap((edit) => describeEdit(cluster, edit) ?? []),
    })),
    unchanged: refresh.unchanged,
    gone: refresh.gone.map(({ cluster, isListed }) => ({
      name: cluster.metadata.name,
      file: files.places.get(cluster)?.file ?? '',
      ...(isListed && { deleting: true }),
    })),
    silent: refresh.silent.map(({ metadata }) => metadata.name),
  };
}

async function list(
  options: DiscoverOptions & { namespace: string },
  expressions: readonly string[],
): Promise<Listed[]> {
  const connections = await Connections.open(options);
  try {
    if (options.from === 'kubeconfig') return kubeconfigContexts(connections.kubeconfig);
    const client = connections.to({ context: options.context ?? '' });
    return await (options.from === 'ocm'
      ? managedClusters(client, expressions)
      : argoClusters(client, options.namespace));
  } finally {
    connections.close();
  }
}
