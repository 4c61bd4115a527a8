import type { SourceRequest } from '../model/fleet.js';

type Probe<T = unknown> = (request: SourceRequest) => T;

/** Reads a value of the request, and notes that the build depends on it. */
export type Track = <T>(probe: Probe<T>) => T;

/** What a build asked next, and by answer, what it then did. */
interface Decision<Result> {
  probe?: Probe;
  result?: Result;
  readonly next: Map<unknown, Decision<Result>>;
}

/** Plain data is compared by content. Anything else, such as a Map or a URL, only by identity. */
function keyOf(value: unknown): unknown {
  let plain = true;
  const text = JSON.stringify(value, function (this: Record<string, unknown>, key, child: unknown) {
    const original = this[key];
    const container = Array.isArray(original) || original?.constructor === Object;
    if (!container && original !== null && !['string', 'number', 'boolean', 'undefined'].includes(typeof original))
      plain = false;
    return plain ? (child === undefined ? { undefined: true } : child) : null;
  });
  return plain ? text : value;
}

/**
 * Shares a build between requests that answer all its questions alike. A builder is a function of what it reads, so
 * the builds so far form a decision tree, and a new request needs a build only where it leaves that tree.
 */
export class SharedBuilds<Result> {
  private readonly root: Decision<Result> = { next: new Map() };

  constructor(private readonly build: (request: SourceRequest, track: Track) => Result) {}

  for(request: SourceRequest): Result {
    const answer = (probe: Probe): unknown => {
      const value = probe(request);
      return typeof value === 'string' ? `"${value}` : typeof value === 'object' ? keyOf(value) : value;
    };
    const descend = (from: Decision<Result>, probe: Probe): Decision<Result> => {
      const key = answer((from.probe ??= probe));
      const next = from.next.get(key) ?? { next: new Map() };
      from.next.set(key, next);
      return next;
    };
    let node = this.root;
    while (node.probe) node = descend(node, node.probe);
    if (node.result !== undefined) return node.result;

    const probes: Probe[] = [];
    const result = this.build(request, (probe) => (probes.push(probe), probe(request)));
    // All of them, though the first few led here: a builder with a cache of its own may not have asked those again.
    probes.reduce(descend, node).result = result;
    return result;
  }
}
