import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit, { type Limit } from 'p-limit';
import { orderGraph } from '../model/graph.js';

/** Nothing if a task succeeded, else why what follows it must not run. */
export type Outcome = string | undefined;

/**
 * Starts each task once those before it have ended, telling it the first of them that failed. Tasks that the roots
 * lead to are run too. An edge that closes a cycle is dropped.
 */
export function runInOrder(
  roots: Iterable<string>,
  before: (key: string) => readonly string[],
  task: (key: string, obstacle: Outcome) => Promise<Outcome>,
): Map<string, Promise<Outcome>> {
  const outcomes = new Map<string, Promise<Outcome>>();
  for (const key of orderGraph(roots, before).depths.keys()) {
    const earlier = Promise.all(before(key).map((other) => outcomes.get(other)));
    outcomes.set(
      key,
      earlier.then((all) => task(key, all.find(Boolean))),
    );
  }
  return outcomes;
}

interface Stay<V> {
  readonly jobs: ((visit: V | undefined) => Promise<void>)[];
  wake?: () => void;
}

/**
 * Keeps a bounded number of clusters open. A cluster is opened when it has work and closed when it has none, so one
 * that waits for another holds neither a place nor memory, and edges between clusters cannot deadlock the pool.
 */
export class Visits<K, V extends { close(): Promise<void> }> {
  private readonly slot: Limit;
  private readonly stays = new Map<K, Stay<V>>();
  private readonly ends = new Map<K, Promise<void>>();

  /** @param open Gives nothing for a cluster that cannot be opened. Neither it nor `close` may throw. */
  constructor(
    concurrency: number,
    private readonly open: (key: K) => Promise<V | undefined>,
  ) {
    this.slot = pLimit(concurrency);
  }

  during<T>(key: K, work: (visit: V | undefined) => Promise<T>): Promise<T> {
    const stay = this.stays.get(key) ?? this.begin(key);
    return new Promise((resolve, reject) => {
      stay.jobs.push((visit) => work(visit).then(resolve, reject));
      stay.wake?.();
    });
  }

  /** Resolves when the cluster's latest visit has been closed. */
  async closed(key: K): Promise<void> {
    await this.ends.get(key);
  }

  private begin(key: K): Stay<V> {
    const stay: Stay<V> = { jobs: [] };
    this.stays.set(key, stay);
    this.ends.set(
      key,
      this.closed(key).then(() => this.slot(() => this.visit(key, stay))),
    );
    return stay;
  }

  private async visit(key: K, stay: Stay<V>): Promise<void> {
    const visit = await this.open(key);
    let running = 0;
    const ended = (): void => {
      running--;
      stay.wake?.();
    };
    while (stay.jobs.length + running > 0) {
      const woken = new Promise<void>((resolve) => (stay.wake = resolve));
      running += stay.jobs.length;
      for (const job of stay.jobs.splice(0)) void job(visit).finally(ended);
      await woken;
      // What a finished job has unblocked gets its turn to join this visit.
      await nextTurn();
    }
    this.stays.delete(key);
    await visit?.close();
  }
}
