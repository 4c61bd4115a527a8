import { holdsData, type Manifest } from './manifest.js';
import { MARK } from './marks.js';
import { hubOf, type Delivery } from './specs/delivery.js';

/** Who answers for an object on its cluster. */
export interface Owner {
  readonly unit: string;
  readonly delivery: Delivery;
}

/** An object as an earlier tree delivered it. */
export interface Delivered extends Owner {
  readonly manifest: Manifest;
  /** Its unit, or its cluster, had `retire: orphan`. */
  readonly orphaned?: boolean;
}

export const FLUX_PRUNE = 'kustomize.toolkit.fluxcd.io/prune';

/** Whether Argo CD, Flux or an OCM agent is told to leave this object when it drops out of the tree. */
export function staysWhenRemoved(manifest: Manifest): boolean {
  const stated = manifest.metadata.annotations?.[MARK.prune];
  return stated === 'never' || (stated !== 'allow' && holdsData(manifest));
}

/** Whether the object's consumer had already been told to spare it. */
export function wasSpared({ manifest, delivery, orphaned = false }: Delivered): boolean {
  const byFlux = delivery === 'flux' && manifest.metadata.annotations?.[FLUX_PRUNE] === 'disabled';
  return orphaned || byFlux || staysWhenRemoved(manifest);
}

/**
 * Whether the consumer could delete an object that only changes hands. A Kustomization and a ManifestWork each prune
 * what they lose, and may do so before the new owner has taken over. Our applier and an Argo CD Application see a
 * whole cluster at once.
 */
export function isUnsafeMove(before: Delivered, after: Owner): boolean {
  const hub = hubOf(before.delivery);
  const movesUnit = before.unit !== after.unit;
  // When a cluster leaves Flux its folders vanish, which Flux takes as an error and not as an order to prune.
  const losesOwner =
    hub === undefined
      ? movesUnit && before.delivery === 'flux' && after.delivery === 'flux'
      : movesUnit || hub !== hubOf(after.delivery);
  return losesOwner && !wasSpared(before);
}

export const SAFE_MOVE_STEPS =
  `take three commits, and let each be delivered: 1. where it is now, mark it ${MARK.prune}: never ` +
  '(prune: never marks a whole unit); 2. move it; 3. remove the mark';
