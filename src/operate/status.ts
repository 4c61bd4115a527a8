import { runningReadiness, unitReadiness } from '../apply/readiness/unit.js';
import { selectClusters, type Selection } from '../apply/select.js';
import { titleOf } from '../apply/titles.js';
import { groupBy } from '../base/collections.js';
import { FleetError } from '../base/diagnostic.js';
import { getAt, isList, type Json } from '../base/json.js';
import { messageOf } from '../base/text.js';
import type { KubeClient } from '../kube/client.js';
import { Connections, type Clients, type ConnectionOptions } from '../kube/connections.js';
import { forExpression } from '../kube/mask.js';
import { traitsOf } from '../model/deliveries.js';
import { describeDemand } from '../model/lock.js';
import { idOf, idOfRef, type Manifest } from '../model/manifest.js';
import { formatSelector } from '../model/selector.js';
import { hubOf } from '../model/specs/delivery.js';
import type { Readout } from '../model/specs/readout.js';
import type { StatusRequest } from '../model/specs/status-request.js';
import { withTitle, type ClusterEntry } from '../model/tree-format.js';
import { openDist, type Tree } from '../store/tree.js';
import { evaluateCel } from '../syntax/cel.js';
import {
  combinedStatuses,
  reportedStates,
  type CombinedStatus,
  type ReportedState,
  type Returned,
} from './combined-status.js';
import { whyBehind } from './observe/ready.js';

export interface StatusOptions extends ConnectionOptions, Selection {
  /** @default "dist" */
  readonly dist?: string;
  /**
   * Read in place of `dist`.
   * @internal
   */
  readonly trees?: readonly Tree[];
  /**
   * Only the units whose names start with one of these.
   * @default every unit
   */
  readonly units?: readonly string[];
}

export interface UnitStatus {
  readonly fleet: string;
  readonly cluster: string;
  readonly unit: string;
  /** What its library calls it. */
  readonly title?: string;
  /** `unknown`: the cluster could not be read. */
  readonly state: 'ready' | 'waiting' | 'failed' | 'held' | 'retired' | 'unknown';
  readonly reason?: string;
  /** How the cluster lacks the version that it should have, if it does. */
  readonly behind?: string;
  /** What is wrong with the version that it runs, if anything is. */
  readonly unhealthy?: string;
  /** The values of the unit's `shows`. One whose object or field does not exist is null. */
  readonly shows: Readonly<Record<string, Json>>;
}

export interface FleetStatus {
  readonly units: UnitStatus[];
  /** What BindingPolicies ask for, over the clusters and units that were looked at. */
  readonly combinedStatuses: readonly CombinedStatus[];
  readonly reportedStates: readonly ReportedState[];
}

/** One look at each unit on its cluster. It writes nothing, and waits for nothing. */
export async function status(options: StatusOptions = {}): Promise<UnitStatus[]> {
  return (await fleetStatus(options)).units;
}

/** The same look, with the statuses that KubeStellar would combine. */
export async function fleetStatus(options: StatusOptions = {}): Promise<FleetStatus> {
  const { dist = 'dist', units: prefixes = [''] } = options;
  const sites = selectClusters(options.trees ?? openDist(dist), options).flatMap(({ tree, clusters }) =>
    clusters.map((cluster) => ({
      ...{ tree, cluster, context: cluster.context },
      units: tree.unitNames(cluster.name).filter((unit) => prefixes.some((prefix) => unit.startsWith(prefix))),
    })),
  );
  const unmatched = options.units?.find(
    (prefix) => !sites.some(({ units }) => units.some((unit) => unit.startsWith(prefix))),
  );
  if (unmatched !== undefined) throw new FleetError(`no unit's name starts with ${JSON.stringify(unmatched)}`);
  const connections = await Connections.open(options);
  try {
    const looks = await connections.each(sites, ({ tree, cluster, units }) => {
      const clients = connections.snapshot();
      return Promise.all(
        units.map((unit) =>
          Promise.all([look(clients, tree, cluster, unit), returnedBy(clients, tree, cluster, unit)]),
        ),
      );
    });
    connections.signal.throwIfAborted();
    const returned = looks.flat().flatMap(([, each]) => each);
    return {
      units: looks.flat().map(([unit]) => unit),
      combinedStatuses: combinedStatuses(returned),
      reportedStates: reportedStates([...returned, ...singletonsElsewhere(sites)]),
    };
  } finally {
    connections.close();
  }
}

async function look(connections: Clients, tree: Tree, cluster: ClusterEntry, unit: string): Promise<UnitStatus> {
  const { held, facts, retire, shows: readouts = {} } = tree.unit(cluster.name, unit);
  const title = titleOf(tree, { cluster: cluster.name, unit });
  const place = { fleet: tree.fleet, cluster: cluster.name, unit, ...(title && { title }) };
  const retired = (retire ?? cluster.retire) !== undefined;
  try {
    // A cluster behind a hub has no context to read them through.
    const readable = hubOf(cluster.delivery) === undefined ? Object.entries(readouts) : [];
    const values = readable.map(
      async ([name, readout]) => [name, await read(connections.to(cluster), readout)] as const,
    );
    const shows = Object.fromEntries(await Promise.all(values));
    if (retired) return { ...place, state: 'retired', shows };
    if (!held) return { ...place, ...(await readiness(connections, tree, cluster, unit)), shows };
    const awaited = new Map(facts.map((demand) => [describeDemand(demand), demand.query]));
    const waitsFor = [
      ...held.facts.map((fact) => {
        const query = awaited.get(fact);
        return withTitle(fact, query?.type === 'ready' ? titleOf(tree, query) : undefined);
      }),
      ...held.units.map((each) => `${titleOf(tree, each) ?? `the unit ${each.unit}`} on ${each.cluster}`),
    ];
    return { ...place, state: 'held', reason: `waits for ${waitsFor.join(', ')}`, shows };
  } catch (error) {
    // A retired cluster may be gone.
    return { ...place, state: retired ? 'retired' : 'unknown', reason: messageOf(error), shows: {} };
  }
}

/** A unit that is leaving is asked for nothing. */
function requestsOf(tree: Tree, cluster: string, unit: string): StatusRequest[] {
  const { statusRequests = [], retire = tree.cluster(cluster).retire } = tree.unit(cluster, unit);
  return retire ? [] : statusRequests;
}

/** What a cluster returns of the objects that BindingPolicies want reported. Only their status is taken. */
async function returnedBy(connections: Clients, tree: Tree, cluster: ClusterEntry, unit: string): Promise<Returned[]> {
  const statusRequests = requestsOf(tree, cluster.name, unit);
  if (statusRequests.length === 0) return [];
  const workload = new Map(tree.workload(cluster.name, unit).map((manifest) => [idOf(manifest), manifest]));
  const ask = async (request: StatusRequest): Promise<Returned> => {
    const { apiVersion, kind, ...metadata } = request.object;
    const desired = forExpression(workload.get(idOfRef(request.object)) ?? { apiVersion, kind, metadata });
    const about = { fleet: tree.fleet, cluster: cluster.name, request, desired };
    if (hubOf(cluster.delivery) !== undefined) return { ...about, unread: 'a hub does not return whole statuses' };
    try {
      const found = await connections.to(cluster).get(request.object);
      return found
        ? { ...about, live: { status: forExpression(found).status ?? {}, updated: lastWrite(found) } }
        : about;
    } catch (error) {
      return { ...about, unread: messageOf(error) };
    }
  };
  return Promise.all(statusRequests.map(ask));
}

/** An object is a singleton by all the clusters that it goes to, also those that are not looked at. */
function singletonsElsewhere(sites: readonly { tree: Tree; cluster: ClusterEntry; units: string[] }[]): Returned[] {
  return [...groupBy(sites, ({ tree }) => tree)].flatMap(([tree, seen]) => {
    const singletons = (cluster: string, unit: string): StatusRequest[] =>
      requestsOf(tree, cluster, unit).filter(({ reportedState }) => reportedState === 'singleton');
    const asked = seen.flatMap(({ cluster, units }) =>
      units.flatMap((unit) => singletons(cluster.name, unit).map(({ object }) => ({ unit, id: idOfRef(object) }))),
    );
    const names = new Set(seen.map(({ cluster }) => cluster.name));
    const others = tree.clusterNames().filter((name) => !names.has(name));
    return [...groupBy(asked, ({ unit }) => unit)].flatMap(([unit, wanted]) =>
      others.flatMap((cluster) =>
        singletons(cluster, unit)
          .filter(({ object }) => wanted.some(({ id }) => id === idOfRef(object)))
          .map((request) => ({ fleet: tree.fleet, cluster, request, desired: {} })),
      ),
    );
  });
}

function lastWrite({ metadata: { managedFields, creationTimestamp } }: Manifest): string {
  const times = (isList(managedFields) ? managedFields : []).flatMap((entry) => getAt(entry, ['time']) ?? []);
  return String([creationTimestamp, ...times].sort().at(-1));
}

async function readiness(
  connections: Clients,
  tree: Tree,
  { name: cluster, delivery }: ClusterEntry,
  unit: string,
): Promise<Pick<UnitStatus, 'state' | 'reason' | 'behind' | 'unhealthy'>> {
  const verdict = await unitReadiness(connections, tree, { cluster, unit });
  // Argo CD and Flux leave no inventory that says which version they applied, so the live objects must show it.
  const isPulled = traitsOf(delivery).folder !== undefined;
  const lag = isPulled ? whyBehind({ tree, cluster, connections }, unit) : undefined;
  if (verdict.state === 'ready') {
    const behind = await lag;
    return behind ? { state: 'waiting', reason: behind, behind } : verdict;
  }
  const { state, reason } = verdict;
  // What is known to be wrong is worth telling even where the versions cannot be compared.
  const behind = (await lag?.catch(() => undefined)) ?? (verdict.behind && reason);
  if (!behind || state === 'failed') return { state, reason, ...(behind && { behind }), unhealthy: reason };
  const running = await runningReadiness(connections, tree, { cluster, unit });
  const isSick = running && running.state !== 'ready' && !running.behind;
  return { state, reason, behind, ...(isSick && { unhealthy: running.reason }) };
}

async function read(client: KubeClient, { name, labels, expression, ...kind }: Readout): Promise<Json> {
  const labelSelector = labels && formatSelector({ matchLabels: labels });
  const found = await (name
    ? client.get({ ...kind, name })
    : client.list(kind, { namespace: kind.namespace, labelSelector }));
  if (!found) return null;
  const result = evaluateCel(expression, { [name ? 'object' : 'objects']: forExpression(found) });
  return 'value' in result ? result.value : result.missingField ? null : `Error: ${result.error}`;
}
