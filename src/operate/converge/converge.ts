import { apply } from '../../apply/apply.js';
import type { ApplyOptions } from '../../apply/options.js';
import type { ApplyResult, ProgressEvent } from '../../apply/results.js';
import type { SecretResolver } from '../../apply/secret-resolver.js';
import { SecretPendingError } from '../../apply/secrets/resolver.js';
import { selectClusters } from '../../apply/select.js';
import { FleetError, type Diagnostic } from '../../base/diagnostic.js';
import { own } from '../../base/json.js';
import { count } from '../../base/text.js';
import { pause } from '../../base/waiting.js';
import type { FleetModel } from '../../model/fleet.js';
import { readSlot, slotOf } from '../../model/lock.js';
import { withTitle } from '../../model/tree-format.js';
import { diskFiles } from '../../store/files.js';
import { Tree } from '../../store/tree.js';
import { synthesize, type SynthesizedFleet, type SynthOptions, type SynthResult } from '../../synth.js';
import { observeSources } from '../observe/from-source.js';
import { observeFleets, type ObserveOptions } from '../observe/observe.js';
import type { ObserveResult } from '../observe/results.js';
import { comingAddresses, describeWait, FactHistory, findDeadlock, waitsOf, type Waits } from './stuck.js';

export interface ConvergeOptions
  extends
    Omit<ApplyOptions, 'dist' | 'dryRun' | 'fleet'>,
    Pick<ObserveOptions, 'secretFacts'>,
    Pick<SynthOptions, 'out' | 'allowLiteralSecrets' | 'allowLostFacts'> {
  /** When the whole run must end, in milliseconds since the epoch. */
  readonly deadline: number;
  /** How long to go on, with nothing changing, for what may never come: an optional address, or the end of a likely deadlock. */
  readonly stallSeconds: number;
  readonly onStep?: (step: Step) => void;
}

export type Step =
  | {
      readonly type: 'synthesized';
      readonly round: number;
      readonly held: number;
      readonly diagnostics: readonly Diagnostic[];
    }
  | { readonly type: 'applied'; readonly result: ApplyResult }
  | { readonly type: 'observed'; readonly result: ObserveResult }
  | { readonly type: 'waiting'; readonly reason: string };

export interface Converged {
  readonly rounds: number;
  /** The last reading. What is absent in it without an old value is optional. */
  readonly observed: ObserveResult;
}

/** While facts are outstanding, a unit may need the next round to become ready, so apply must not sit waiting for it. */
const BRIEF_WAIT_SECONDS = 5;
const LONGEST_PAUSE_MS = 5000;
const MOST_LISTED = 10;
/** Refusals of synth that observing the sources can lift. */
const LACKS_A_FACT = new Set(['hold/released', 'hold/prunes', 'fact/lost']);

/** Runs rounds of synth, apply and observe to a fixed point. Anything short of that throws, saying what is in the way. */
export async function converge(model: FleetModel, options: ConvergeOptions): Promise<Converged> {
  const deadline = new AbortController();
  const timer = setTimeout(
    () => deadline.abort(new FleetError('the deadline has passed')),
    options.deadline - Date.now(),
  );
  const signal = AbortSignal.any([deadline.signal, ...(options.signal ? [options.signal] : [])]);
  const run = new Convergence(model, { ...options, signal });
  try {
    return await run.rounds();
  } catch (error) {
    if (!deadline.signal.aborted) throw error;
    throw new FleetError(`${model.name} did not converge before the deadline${indented(run.obstacles())}`);
  } finally {
    clearTimeout(timer);
  }
}

function indented(lines: readonly string[]): string {
  const more = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
  return [...lines.slice(0, MOST_LISTED), ...more].map((line) => `\n  ${line}`).join('');
}

/** One rendering of the fleet, narrowed to the selected clusters. */
interface Round {
  readonly fleet: SynthesizedFleet;
  readonly tree: Tree;
  readonly selected: ReadonlySet<string>;
}

class Convergence {
  private readonly history = new FactHistory();
  private waits: Waits = new Map();
  private observed: ObserveResult | undefined;
  private coming: string[] = [];
  private applyErrors: string[] = [];

  constructor(
    private readonly model: FleetModel,
    private readonly options: ConvergeOptions & { readonly signal: AbortSignal },
  ) {}

  async rounds(): Promise<Converged> {
    for (let rounds = 1; ; rounds++) {
      const observed = await this.settle(await this.synthesize(rounds));
      if (!observed.changed) return { rounds, observed };
    }
  }

  /** What the run was last waiting for. While it goes on, a wait for a controller looks just like a deadlock. */
  obstacles(hasEnded = true): string[] {
    const deadlock = hasEnded ? findDeadlock(this.waits) : undefined;
    return [
      ...this.failures(),
      ...(deadlock ? [`possible deadlock: ${deadlock.description.split('\n')[0]}`] : []),
      ...[...this.waits].flatMap(([unit, waits]) => waits.map((wait) => describeWait(unit, wait))),
      ...this.coming,
    ];
  }

  private failures(): string[] {
    const unread = this.observed?.facts.filter(({ status }) => status === 'error') ?? [];
    return [...this.applyErrors, ...unread.map(({ cluster, fact, reason }) => `${cluster}: ${fact}: ${reason}`)];
  }

  /** Delivers one tree, and looks until the lock changes or nothing is left to wait for. */
  private async settle(round: Round): Promise<ObserveResult> {
    const { signal, stallSeconds, onStep } = this.options;
    let delivery = await this.apply(round);
    const since = Date.now();
    for (let delay = 250; ; delay = Math.min(delay * 1.5, LONGEST_PAUSE_MS)) {
      const observed = await this.observe(round);
      if (observed.changed) return observed;
      if (delivery === 'failed' || !observed.ok) {
        throw new FleetError(`${this.model.name} cannot converge${indented(this.failures())}`);
      }
      const stalled = Date.now() - since >= stallSeconds * 1000;
      this.coming = stalled ? [] : comingAddresses(round.fleet.plan, observed.facts);
      if (delivery === 'done' && this.waits.size + this.coming.length === 0) return observed;
      const deadlock = findDeadlock(this.waits);
      if (deadlock?.certain) throw new FleetError(`deadlock: ${deadlock.description}\nRemove one of these waits.`);
      if (deadlock && stalled) {
        const fix = 'Move what the facts read into units that need no fact, or make one fact optional.';
        throw new FleetError(
          `deadlock: ${deadlock.description}\n${fix} If a controller is yet to create the objects, raise --stall.`,
        );
      }
      onStep?.({ type: 'waiting', reason: indented(this.obstacles(false)) });
      await pause(delay, signal);
      if (delivery === 'pending') delivery = await this.apply(round);
    }
  }

  private async synthesize(round: number): Promise<Round> {
    const { out, allowLiteralSecrets, allowLostFacts, pruneWhileHeld, onStep } = this.options;
    const synth = (): SynthResult =>
      synthesize([this.model], { out, allowLiteralSecrets, allowLostFacts, pruneWhileHeld });
    let result: SynthResult;
    try {
      result = synth();
    } catch (error) {
      if (!(error instanceof FleetError && error.diagnostics.some(({ code }) => LACKS_A_FACT.has(code)))) throw error;
      const observed = await observeSources([this.model], this.options, 'users');
      onStep?.({ type: 'observed', result: observed });
      result = synth();
    }
    const fleet = result.fleets[0] as SynthesizedFleet;
    const tree = new Tree(diskFiles(fleet.folder));
    const selected = new Set(selectClusters([tree], this.options)[0]?.clusters.map(({ name }) => name));
    this.noteWaits({ fleet, tree, selected });
    onStep?.({ type: 'synthesized', round, held: this.waits.size, diagnostics: result.diagnostics });
    return { fleet, tree, selected };
  }

  /** `pending`: it failed in a way that time, or a later round, may mend. */
  private async apply({ fleet }: Round): Promise<'done' | 'pending' | 'failed'> {
    const { secrets, timeoutSeconds, onProgress, onStep, signal } = this.options;

    const brief = this.lacksFacts(fleet) && timeoutSeconds === undefined;
    let mendable = false;
    const watchSecrets =
      (resolve: SecretResolver): SecretResolver =>
      (request) =>
        resolve(request).catch((error: unknown) => {
          mendable ||= error instanceof SecretPendingError;
          throw error;
        });
    const result = await apply({
      ...this.options,
      dist: fleet.folder,
      timeoutSeconds: brief ? BRIEF_WAIT_SECONDS : timeoutSeconds,
      secrets: secrets && watchSecrets(secrets),
      onProgress: (event: ProgressEvent) => {
        mendable ||= brief && event.type === 'waiting';
        onProgress?.(event);
      },
    });
    onStep?.({ type: 'applied', result });
    signal.throwIfAborted();
    this.applyErrors = result.clusters.flatMap(({ cluster, errors, titles }) =>
      errors.map(
        ({ unit, message }) => `${unit ? withTitle(`${cluster}/${unit}`, own(titles, unit)) : cluster}: ${message}`,
      ),
    );
    return result.ok ? 'done' : mendable ? 'pending' : 'failed';
  }

  private lacksFacts({ plan, lock }: SynthesizedFleet): boolean {
    return plan.clusters.some(({ cluster, units }) =>
      units.some(({ entry }) =>
        entry.facts.some((demand) => readSlot(lock, slotOf(demand, cluster.name)) === undefined),
      ),
    );
  }

  private async observe(round: Round): Promise<ObserveResult> {
    const result = await observeFleets([{ tree: round.tree, directory: this.model.directory }], this.options, 'users');
    this.observed = result;
    this.noteWaits(round);
    this.options.onStep?.({ type: 'observed', result });
    const restless = this.history.record(result.facts);
    if (restless.length === 0) return result;
    const fix = 'Pin such a fact, or read a field that does not depend on the units that use it.';
    throw new FleetError(`oscillation: ${count(restless.length, 'fact')} will not settle${indented(restless)}\n${fix}`);
  }

  private noteWaits({ fleet, selected }: Round): void {
    const all = waitsOf(fleet.plan, this.observed?.facts ?? []);
    this.waits = new Map([...all].filter(([unit]) => selected.has(unit.split('/')[0] ?? '')));
  }
}
