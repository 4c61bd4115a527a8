import { describeRef, idOfRef, refOf, type ObjectRef } from '../../model/manifest.js';
import { hubOf } from '../../model/specs/delivery.js';
import type { Gate } from '../../model/specs/gate.js';
import { secretRefOf } from '../../model/specs/secret-reference.js';
import { workUnitName, type UnitRef } from '../../model/tree-format.js';
import type { Tree } from '../../store/tree.js';
import type { KubeClient } from '../kube/client.js';
import type { Connections } from '../kube/connections.js';
import { gateReadiness } from './gate.js';
import { objectReadiness } from './status.js';
import { about, allReady, waiting, type Readiness } from './verdict.js';

/** The unit whose manifests carry this one: itself, or the unit of its ManifestWork on the hub. */
export function carrierOf(tree: Tree, ref: UnitRef): UnitRef {
  const hub = hubOf(tree.cluster(ref.cluster).delivery);
  return hub === undefined ? ref : { cluster: hub, unit: workUnitName(ref.cluster, ref.unit) };
}

/**
 * One look at whether a unit is ready on its cluster, whoever delivers it: its objects exist and are healthy, and its
 * gates hold. It throws if the cluster cannot be read.
 */
export async function unitReadiness(connections: Connections, tree: Tree, ref: UnitRef): Promise<Readiness> {
  const { held, retire } = tree.unit(ref.cluster, ref.unit);
  if (held || retire) return waiting(held ? 'it is held' : 'it is retired');
  const { cluster, unit } = carrierOf(tree, ref);
  const { readyWhen, secrets } = tree.unit(cluster, unit);
  const objects = [...tree.objects(cluster, unit).map(refOf), ...secrets.map(secretRefOf)];
  return liveReadiness(connections.to(tree.cluster(cluster)), objects, readyWhen);
}

export async function liveReadiness(
  client: KubeClient,
  objects: readonly ObjectRef[],
  gates: readonly Gate[],
): Promise<Readiness> {
  const [live, gated] = await Promise.all([client.getAll(objects), Promise.all(gates.map((gate) => client.get(gate)))]);
  const found = objects.map((ref) => live.get(idOfRef(ref)));
  // What is absent may be of a kind that an operator has yet to install.
  if ([...found, ...gated].includes(undefined)) client.forgetDiscovery();
  return allReady([
    ...objects.map((ref, i) => about(describeRef(ref), objectReadiness(found[i]))),
    ...gates.map((gate, i) => gateReadiness(gate, gated[i])),
  ]);
}
