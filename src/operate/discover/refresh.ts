import { groupBy } from '../../base/collections.js';
import { FleetError } from '../../base/diagnostic.js';
import {
  formatPath,
  getAt,
  jsonEqual,
  own,
  removeAt,
  setAt,
  type Json,
  type Path,
  type StringMap,
} from '../../base/json.js';
import { show } from '../../base/text.js';
import { NOTE, REPORTED_FIELDS } from '../../model/imported-cluster.js';
import { API_GROUP, API_VERSION, type Manifest } from '../../model/manifest.js';
import { splitList } from '../../model/marks.js';
import { clusterName } from '../../model/specs/common.js';
import { OCM_CLUSTER_GROUP } from '../../model/specs/placement.js';
import type { Listed } from './sources.js';

export interface Listing {
  readonly from: 'kubeconfig' | 'ocm' | 'argocd';
  /** Tells one hub from another: `ocm:CONTEXT`. */
  readonly source: string;
  readonly all: readonly Listed[];
  /** Narrows the clusters that are added. */
  readonly wanted: (cluster: Listed) => boolean;
  /** The fleet's cluster that delivers to new ManagedClusters. */
  readonly hub?: string;
}

/** A field to set, or to remove if there is no value. */
export interface Edit {
  readonly path: Path;
  readonly value?: Json;
}

export interface Refresh {
  readonly added: readonly Manifest[];
  readonly updated: readonly { readonly cluster: Manifest; readonly edits: readonly Edit[] }[];
  readonly unchanged: number;
  /** Declared from this source, and no longer listed by it or being deleted there. */
  readonly gone: readonly { readonly cluster: Manifest; readonly isListed: boolean }[];
  /** They report nothing just now, and keep what they last reported. */
  readonly silent: readonly Manifest[];
}

/** What would bring the declared Clusters and ManagedClusters in line with a listing. It removes none. */
export function planRefresh(declared: readonly Manifest[], listing: Listing): Refresh {
  const idOf = (cluster: Manifest): string =>
    (listing.from === 'kubeconfig' ? settingOf(cluster, 'context') : sourceName(cluster)) ?? cluster.metadata.name;
  const byId = groupBy(declared, idOf);
  const known = listing.all.flatMap((listed) =>
    (byId.get(listed.id) ?? []).map((cluster) => ({ cluster, listed, edits: editsFor(cluster, listed, listing) })),
  );
  const staying = listing.all.filter(({ ocm }) => !ocm?.deletionTimestamp);
  const fresh = staying.filter((listed) => !byId.has(listed.id) && listing.wanted(listed));
  const ids = new Set(staying.map(({ id }) => id));
  const isGone = (cluster: Manifest): boolean =>
    cluster.metadata.annotations?.[NOTE.source] === listing.source &&
    !ids.has(idOf(cluster)) &&
    !settingOf(cluster, 'retire');
  return {
    added: named(fresh, declared, listing).map(([name, listed]) => {
      const blank = blankCluster(name, listed, listing);
      return withEdits(blank, editsFor(blank, listed, listing));
    }),
    updated: known.filter(({ edits }) => edits.length > 0),
    unchanged: known.filter(({ edits }) => edits.length === 0).length,
    gone: declared.filter(isGone).map((cluster) => ({ cluster, isListed: known.some((it) => it.cluster === cluster) })),
    silent: known.flatMap(({ cluster, listed: { ocm } }) =>
      ocm && isSilent(ocm) && hasReported(cluster) ? [cluster] : [],
    ),
  };
}

export function withEdits<T extends Json>(root: T, edits: readonly Edit[]): T {
  return edits.reduce(
    (sofar, { path, value }) => (value === undefined ? removeAt(sofar, path) : setAt(sofar, path, value)),
    root,
  );
}

export function describeEdit(cluster: Manifest, { path, value }: Edit): string | undefined {
  if (path[1] === 'deletionTimestamp') return value === undefined ? 'it is back' : 'it is being deleted';
  if (path[1] === 'annotations') {
    const key = String(path[2]);
    return Object.values(NOTE).includes(key)
      ? undefined
      : `annotation ${key} ${value === undefined ? 'removed' : 'set'}`;
  }
  if (path[1] !== 'labels') return `${formatPath(path)} ${value === undefined ? 'removed' : 'changed'}`;
  const before = getAt(cluster, path);
  if (value === undefined) return `label ${path[2]} removed`;
  return `label ${path[2]}=${String(value)}${before === undefined ? '' : ` (was ${String(before)})`}`;
}

/** What Argo CD calls the cluster, where that is no valid name here. */
export function sourceName({ metadata }: Manifest): string | undefined {
  return metadata.annotations?.[NOTE.name];
}

function settingOf({ kind, metadata, spec }: Manifest, field: string): string | undefined {
  const value = kind === 'Cluster' ? getAt(spec, [field]) : metadata.annotations?.[`${API_GROUP}/${field}`];
  return typeof value === 'string' ? value : undefined;
}

/** A context such as `arn:aws:eks:…:cluster/paris` gives `paris`, or its whole text where that is taken. */
function named(fresh: readonly Listed[], declared: readonly Manifest[], { from }: Listing): [string, Listed][] {
  const tidy = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(-63)
      .replace(/^-|-$/g, '');
  const isValid = (name: string): boolean => clusterName.safeParse(name).success;
  const shortName = ({ id }: Listed): string => (isValid(id) ? id : tidy(id.slice(id.lastIndexOf('/') + 1)));
  const taken = new Set(declared.map(({ metadata }) => metadata.name));
  const rivals = groupBy(fresh, shortName);
  return fresh.map((listed) => {
    const short = shortName(listed);
    const contested = short !== listed.id && (taken.has(short) || rivals.get(short)?.length !== 1);
    // A hub finds a cluster's works by its name.
    const name = from === 'ocm' ? listed.id : contested ? tidy(listed.id) : short;
    if (!isValid(name) || taken.has(name)) {
      const problem = taken.has(name) ? `would be named ${show(name)}, as another is` : 'has no valid cluster name';
      const fix = from === 'kubeconfig' ? 'declare a Cluster with that context yourself' : 'rename it there';
      throw new FleetError(`${show(listed.id)} ${problem}; ${fix}, or leave it out with --match. Nothing was written`);
    }
    taken.add(name);
    return [name, listed];
  });
}

function blankCluster(name: string, { id }: Listed, { from, hub }: Listing): Manifest {
  if (from === 'ocm') {
    const metadata = { name, ...(hub && { annotations: { [`${API_GROUP}/hub`]: hub } }) };
    return {
      apiVersion: `${OCM_CLUSTER_GROUP}/v1`,
      kind: 'ManagedCluster',
      metadata,
      spec: { hubAcceptsClient: true },
    };
  }
  const blank = { apiVersion: API_VERSION, kind: 'Cluster', metadata: { name } };
  // `argocd cluster add` names a cluster after its context.
  const context = name === id ? undefined : id;
  if (from === 'kubeconfig') return context ? { ...blank, spec: { context } } : blank;
  const metadata = { name, ...(context && { annotations: { [NOTE.name]: id } }) };
  return { ...blank, metadata, spec: { delivery: 'argocd', context } };
}

/** As after a hub is restored. The cluster still has its claims, and without them Placements would take its workload. */
function isSilent({ fields }: NonNullable<Listed['ocm']>): boolean {
  return REPORTED_FIELDS.every((path) => fields[path] === undefined);
}

function hasReported(cluster: Manifest): boolean {
  return REPORTED_FIELDS.some((path) => getAt(cluster, path.split('.')) !== undefined);
}

function fieldEdits({ kind }: Manifest, ocm: NonNullable<Listed['ocm']>): Edit[] {
  const { fields, omitted, kubernetesVersion, deletionTimestamp } = ocm;
  if (kind !== 'ManagedCluster')
    return kubernetesVersion ? [{ path: ['spec', 'kubernetesVersion'], value: kubernetesVersion }] : [];
  const stated = Object.entries(fields).filter(([path]) => !(isSilent(ocm) && REPORTED_FIELDS.includes(path)));
  return [
    ...stated.map(([path, value]) => ({ path: path.split('.'), value })),
    { path: ['metadata', 'deletionTimestamp'], value: deletionTimestamp },
    { path: ['metadata', 'annotations', NOTE.omitted], value: omitted.join() },
  ];
}

function editsFor(cluster: Manifest, { labels, ocm }: Listed, { source }: Listing): Edit[] {
  const { annotations = {} } = cluster.metadata;
  const owner = annotations[NOTE.source];
  // A kubeconfig has nothing to say of a declared cluster, and must not take it from the source that has.
  if (owner !== undefined && owner !== 'kubeconfig' && source === 'kubeconfig') return [];
  const followed = (section: 'labels' | 'annotations', values: StringMap): Edit[] => {
    const keys = Object.keys(values).sort();
    const earlier = owner === source ? splitList(annotations[NOTE[section]]) : [];
    return [
      ...[...new Set([...keys, ...earlier])].map((key) => ({
        path: ['metadata', section, key],
        value: own(values, key),
      })),
      { path: ['metadata', 'annotations', NOTE[section]], value: keys.join() || undefined },
    ];
  };
  const edits: Edit[] = [
    { path: ['metadata', 'annotations', NOTE.source], value: source },
    ...followed('labels', labels),
    ...(ocm ? [...followed('annotations', ocm.annotations), ...fieldEdits(cluster, ocm)] : []),
  ];
  return edits.filter(({ path, value }) => !jsonEqual(getAt(cluster, path), value));
}
