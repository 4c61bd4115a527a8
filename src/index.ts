// The public API. What most fleets never use is loaded when it is first used, so that synthesis does not pay for it.
import type { ObserveOptions } from './apply/observe/observe.js';
import type { ObserveResult } from './apply/observe/results.js';
import type * as applier from './apply/options.js';
import type { ApplyResult, DriftResult } from './apply/results.js';
import type { SecretSources } from './apply/secrets/resolver.js';
import type * as Federation from './constructs/federation/index.js';
import type * as KymaLibrary from './constructs/kyma/index.js';
import type * as LeafHub from './constructs/leaf-hub/index.js';
import type * as LiqoLibrary from './constructs/liqo/index.js';
import { classOnDemand, onDemand } from './on-demand.js';
import type * as Review from './review/diff.js';
import type { Diff } from './review/format.js';

export * from './constructs/core.js';
export type * from './constructs/federation/index.js';
export type * from './constructs/kyma/index.js';
export type * from './constructs/leaf-hub/index.js';
export type * from './constructs/liqo/index.js';
export type { DiffOptions } from './review/diff.js';
export type { ApplyResult, Diff, DriftResult, ObserveOptions, ObserveResult };

const federation = onDemand<typeof Federation>('./constructs/federation/index.js');
const kyma = onDemand<typeof KymaLibrary>('./constructs/kyma/index.js');
const leafHub = onDemand<typeof LeafHub>('./constructs/leaf-hub/index.js');
const liqo = onDemand<typeof LiqoLibrary>('./constructs/liqo/index.js');
const review = onDemand<typeof Review>('./review/diff.js');

/** A FATE exchange and its parties. */
export const FateFederation = classOnDemand(() => federation().FateFederation);
export type FateFederation = Federation.FateFederation;

/** An OpenFL director and its envoys. */
export const OpenFlFederation = classOnDemand(() => federation().OpenFlFederation);
export type OpenFlFederation = Federation.OpenFlFederation;

/** Kyma runtimes and their modules. */
export const Kyma = classOnDemand(() => kyma().Kyma);
export type Kyma = KymaLibrary.Kyma;

/** ACM hubs that report to a global hub. */
export const LeafHubs = classOnDemand(() => leafHub().LeafHubs);
export type LeafHubs = LeafHub.LeafHubs;

/** Peerings of Liqo 1. */
export const Liqo = classOnDemand(() => liqo().Liqo);
export type Liqo = LiqoLibrary.Liqo;

/** Peerings of Liqo before 1. */
export const LiqoV0 = classOnDemand(() => liqo().LiqoV0);
export type LiqoV0 = LiqoLibrary.LiqoV0;

interface WithSecrets {
  /**
   * Where the values of secret references may be looked up.
   * @default nowhere: `apply` fails on a cluster that has references, and `drift` checks only that the Secrets exist
   */
  readonly secrets?: SecretSources;
}

export interface ApplyOptions extends Omit<applier.ApplyOptions, 'secrets'>, WithSecrets {}
export interface DriftOptions extends Omit<applier.DriftOptions, 'secrets'>, WithSecrets {}

async function resolving({ secrets }: WithSecrets): Promise<{ secrets: applier.RunOptions['secrets'] }> {
  return { secrets: secrets && (await import('./apply/secrets/resolver.js')).secretResolver(secrets) };
}

/** Compares two rendered trees. It needs no cluster and no checkout, and runs none of the fleet's code. */
export function diff(options: Review.DiffOptions): Diff {
  return review().diff(options);
}

/** Takes `dist/` to the clusters. What goes wrong on a cluster is in the result, beside what was already written. */
export async function apply(options: ApplyOptions = {}): Promise<ApplyResult> {
  return (await import('./apply/index.js')).apply({ ...options, ...(await resolving(options)) });
}

/** Compares the clusters with `dist/`, and writes nothing. */
export async function drift(options: DriftOptions = {}): Promise<DriftResult> {
  return (await import('./apply/index.js')).drift({ ...options, ...(await resolving(options)) });
}

/** Reads the facts that `dist/` asks for into the lock, and writes to no cluster. */
export async function observe(options?: ObserveOptions): Promise<ObserveResult> {
  return (await import('./apply/observe/observe.js')).observe(options);
}
