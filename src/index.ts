import type { ApplyOptions, ApplyResult, DriftOptions, DriftResult } from './apply/index.js';
import type { ObserveOptions } from './apply/observe/observe.js';
import type { ObservedFact, ObserveResult } from './apply/observe/results.js';

export * from './constructs/core.js';
export { secretResolver, type SecretSources } from './apply/secrets/resolver.js';
export * from './constructs/federation/index.js';
export * from './constructs/kyma/index.js';
export * from './constructs/leaf-hub/index.js';
export * from './constructs/liqo/index.js';
export { diff, type DiffOptions } from './review/diff.js';
export type { Change, Danger, Diff, FleetDiff } from './review/format.js';

// What talks to a cluster is loaded on first use, so that synthesis does not pay for it.
export type { ApplyOptions, ApplyResult, DriftOptions, DriftResult, ObservedFact, ObserveOptions, ObserveResult };

/** Takes `dist/` to the clusters. What goes wrong on a cluster is in the result, beside what was already written. */
export async function apply(options?: ApplyOptions): Promise<ApplyResult> {
  return (await import('./apply/index.js')).apply(options);
}

/** Compares the clusters with `dist/`, and writes nothing. */
export async function drift(options?: DriftOptions): Promise<DriftResult> {
  return (await import('./apply/index.js')).drift(options);
}

/** Reads the facts that `dist/` asks for into the lock, and writes to no cluster. */
export async function observe(options?: ObserveOptions): Promise<ObserveResult> {
  return (await import('./apply/observe/observe.js')).observe(options);
}
