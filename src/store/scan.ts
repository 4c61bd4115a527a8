import { closeSync, openSync, readSync, statSync, type Stats } from 'node:fs';
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { once } from '../base/collections.js';
import { packageFile } from '../base/package.js';
import { hasOurHeader } from '../model/header.js';
import { TREE_FOLDERS, treePath, YAML_HEADER } from '../model/tree-format.js';
import { diskFiles, unlessAbsent, type Files } from './files.js';
import { listWithCache, type ListingRequest } from './listing-cache.js';
import { isSettled, Listing, type PackedListing } from './listing.js';

/** A smaller tree is listed before a thread would have started. */
const WORTH_A_THREAD = { clusters: 100, units: 2000 };
const PATIENCE_MS = 120_000;

/** What the listing thread is sent. */
export interface ScanJob {
  readonly port: MessagePort;
  /** Whichever thread turns -1 into something else does the work. */
  readonly busy: Int32Array;
  readonly request: ListingRequest;
  readonly isLast: boolean;
}

let keptThread: Worker | undefined;

/** For a process that will list again and again. */
export function keepListingThread(): void {
  keptThread ??= startThread();
}

function startThread(): Worker {
  // Nearly all that the thread allocates is dropped at once.
  const resourceLimits = { maxYoungGenerationSizeMb: 6 };
  const thread = new Worker(packageFile('lib/bundle/listing-thread.js'), { execArgv: [], resourceLimits });
  // If the thread fails, this one lists the tree and meets the error itself.
  thread.on('error', () => undefined).unref();
  return thread;
}

export interface Scan {
  /** How many the tree had when the scan began. */
  readonly clusters: number;
  /** Waits for the listing, and makes a new one if a synth has changed the tree meanwhile. */
  listing(): Listing;
}

/**
 * Begins to list what is in the folders that consumers read, in another thread if the tree is large.
 * @param afresh Read every file, whatever the cache says.
 */
export function startScan(root: string, afresh?: boolean): Scan {
  const request = { root, folders: TREE_FOLDERS, afresh };
  const clusters = diskFiles(root).list('index/clusters').length;
  if (clusters < WORTH_A_THREAD.clusters && roughUnitCount(diskFiles(root)) < WORTH_A_THREAD.units)
    return { clusters, listing: () => listWithCache(request) };

  // Every synth that changes a tree puts its marker into this folder.
  const indexStats = (): Stats | undefined => unlessAbsent(() => statSync(`${root}/index`));
  const [now, before] = [Date.now(), indexStats()];
  const { port1, port2 } = new MessageChannel();
  const busy = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
  (keptThread ?? startThread()).postMessage({ port: port2, busy, request, isLast: !keptThread } satisfies ScanJob, [
    port2,
  ]);
  const listing = (): Listing => {
    if (Atomics.compareExchange(busy, 0, -1, 0) === 1) Atomics.wait(busy, 0, 1, PATIENCE_MS);
    const packed = receiveMessageOnPort(port1)?.message as PackedListing | undefined;
    port1.close();
    const isCurrent = before && isSettled(before, now) && before.ctimeMs === indexStats()?.ctimeMs;
    return packed && isCurrent ? new Listing(packed) : listWithCache(request);
  };
  return { clusters, listing };
}

/** A mesh has few clusters, and hundreds of units on each. */
function roughUnitCount(files: Files): number {
  const clusters = files.list('clusters');
  return clusters.length > 0 ? clusters.length * files.list(`clusters/${clusters[0]}`).length : 0;
}

/** A tree on disk that knows its Git ids, so that a diff reads only what differs. */
export function scannedFiles(root: string): Files {
  const [files, scan] = [diskFiles(root), startScan(root)];
  const scanned = once(() => {
    const listing = scan.listing();
    // What lies behind a link is not listed, and must not pass for something absent.
    const hasLinks = listing.filter((entry) => listing.type(entry) === 'other').length > 0;
    return { listing, hasLinks };
  });
  const id = (path: string): string | undefined => {
    const { listing, hasLinks } = scanned();
    const entry = listing.find(path);
    return entry === undefined ? (hasLinks ? root : undefined) : listing.id(entry);
  };
  return { ...files, id };
}

const OUR_PATHS = /^(clusters\/[^/]+\/([^/]+\/manifests\.yaml|\.keep)|index\/.*\.json|(argocd|flux)\/.*\.yaml)$/;

/** Whether fleetc wrote this file, and so may remove it. */
export function isOurFile(root: string, path: string): boolean {
  if (path === treePath.incomplete) return true;
  if (!OUR_PATHS.test(path)) return false;
  const start = Buffer.alloc(2 * YAML_HEADER.length);
  const descriptor = openSync(`${root}/${path}`, 'r');
  try {
    return hasOurHeader(start.toString('utf8', 0, readSync(descriptor, start)));
  } finally {
    closeSync(descriptor);
  }
}
