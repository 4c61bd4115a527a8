import { isDeepStrictEqual } from 'node:util';
import type { Construct } from 'constructs';
import { Fact, Unit } from '../core.js';
import type { ClusterView, Gate, KubernetesObject, PerCluster, Readout, UnitRef } from '../core.js';

export type Retirement = 'delete' | 'orphan';

/** A value that is declared, or a fact that stands for it. */
export type Given<T> = T | Fact<T>;

type After = readonly (UnitRef | string)[];
type Objects = readonly KubernetesObject[];

/** One unit on one cluster. */
export interface Placement {
  /** A name is that of a unit on the same cluster. */
  readonly after?: After;
  readonly beforeNamespaces?: readonly string[];
  readonly readyWhen?: readonly Gate[];
  readonly shows?: Readonly<Record<string, Readout>>;
  readonly retire?: Retirement;
  readonly objects: Given<Objects>;
}

/** Gathers placements by name, so that a mesh of n clusters declares in the order of n units, not n². */
export class Placements {
  private readonly byUnit = new Map<string, Map<string, Placement>>();

  add(cluster: ClusterView, unit: string, placement: Placement): UnitRef {
    const byCluster = this.byUnit.get(unit) ?? new Map<string, Placement>();
    if (byCluster.size === 0) this.byUnit.set(unit, byCluster);
    byCluster.set(cluster.name, placement);
    return { cluster: cluster.name, unit };
  }

  has(cluster: ClusterView, unit: string): boolean {
    return this.byUnit.get(unit)?.has(cluster.name) ?? false;
  }

  declareUnits(scope: Construct): void {
    for (const [name, byCluster] of this.byUnit) {
      const [first, ...others] = [...byCluster.values()] as [Placement, ...Placement[]];
      const on = (cluster: ClusterView): Placement => byCluster.get(cluster.name) as Placement;
      /** A setting on which all clusters agree is stated once, and so checked once. */
      const setting = <Key extends keyof Placement>(key: Key): PerCluster<Placement[Key]> =>
        others.every((other) => isDeepStrictEqual(other[key], first[key])) ? first[key] : (cluster) => on(cluster)[key];
      const settings = {
        clusters: [...byCluster.keys()],
        after: setting('after') as PerCluster<After>,
        beforeNamespaces: setting('beforeNamespaces'),
        readyWhen: setting('readyWhen'),
        shows: setting('shows'),
        retire: setting('retire'),
      };
      if ([first, ...others].some(({ objects }) => objects instanceof Fact)) {
        const needs = (cluster: ClusterView): { objects: Fact<Objects> } => ({ objects: asFact(on(cluster).objects) });
        new Unit(scope, name, { ...settings, needs, objects: ({ facts }) => facts.objects });
      } else if (others.every(({ objects }) => objects === first.objects)) {
        new Unit(scope, name, { ...settings, objects: first.objects as Objects });
      } else new Unit(scope, name, { ...settings, objects: ({ cluster }) => on(cluster).objects as Objects });
    }
  }
}

function asFact<T>(value: Given<T>): Fact<T> {
  return value instanceof Fact ? value : Fact.known(value);
}

/** What `make` gives for these values: now if all are declared, or else as a fact. */
export function madeFrom<const Values extends readonly unknown[], T>(
  values: { [Place in keyof Values]: Given<Values[Place]> },
  make: (...values: Values) => T,
): Given<T> {
  if (!values.some((value) => value instanceof Fact)) return make(...(values as Values));
  return Fact.all(values.map(asFact)).map((known) => make(...(known as unknown as Values)));
}

/** In a mesh, many clusters say the same of one peer. They get the very same value, which is then checked once. */
export function oncePer<Key extends object, T>(make: (key: Key) => T): (key: Key) => T {
  const made = new WeakMap<Key, T>();
  return (key) => made.get(key) ?? (made.set(key, make(key)).get(key) as T);
}
