import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { unlessAbsent } from '../store/files.js';
import { keepListingThread } from '../store/scan.js';
import { hasRunProgram, prepareForPrograms } from './import-program.js';
import { printFailure, tell } from './terminal.js';

/** An editor saves in several steps, which follow each other within this time. */
const SETTLE_MS = 15;
/** Chokidar passes over a file's changes for 50 ms after one that it has told of. */
const LOOK_AGAIN_MS = 100;
/** Some of what a process remembers only grows. */
const RUNS_PER_PROCESS = 25;
/** With this much room for new values, what a run makes is mostly dead before the collector would copy it. */
const ROOM_FOR_A_RUN = ['--min-semi-space-size=64', '--max-semi-space-size=64'];
/** Marks the process that renders, and says whether the one before it ran a program. */
const ROLE = 'FLEETC_WATCH_RENDERER';

/**
 * Renders whenever a source changes. That is done by a second process, which is started ahead of the save and serves
 * again for as long as it can. After a fleet's program it cannot, since only a new process sees every edited module.
 */
export async function watchAndRerun(
  folders: readonly string[],
  out: string,
  render: () => Promise<unknown>,
): Promise<void> {
  if (process.env[ROLE]) return serve(render);
  const roots = ['.', ...folders].map((folder) => resolve(folder));
  const ignored = (path: string): boolean =>
    !roots.includes(path) && (path === resolve(out) || /^(\..*|node_modules|cdk8s\.out|.*~)$/.test(basename(path)));
  let renderer = startRenderer('first');
  let timer: NodeJS.Timeout | undefined;
  let queued = false;
  let runs = Promise.resolve();
  const run = async (): Promise<void> => {
    queued = false;
    if (!renderer.connected) renderer = startRenderer('first');
    const outcome = await ask(renderer);
    if (outcome !== 'ready') renderer = startRenderer(outcome);
    tell('watching for changes; Ctrl-C stops');
  };
  const schedule = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!queued) runs = runs.then(run);
      queued = true;
    }, SETTLE_MS);
  };
  const lookAgain = (path: string): void => {
    const changedAt = (): number | undefined => unlessAbsent(() => statSync(path).ctimeMs);
    const told = changedAt();
    setTimeout(() => changedAt() !== told && schedule(), LOOK_AGAIN_MS);
  };
  const { watch } = await import('chokidar');
  const watcher = watch(roots, { ignored, ignoreInitial: true }).on('ready', schedule).on('all', schedule);
  watcher.on('change', lookAgain);
  const [error] = await once(watcher, 'error');
  throw error;
}

type Outcome = 'ready' | 'spent' | 'ran-program';

function startRenderer(after: Outcome | 'first'): ChildProcess {
  const execArgv = [...process.execArgv, ...(after === 'ran-program' ? [] : ROOM_FOR_A_RUN)];
  return fork(process.argv[1] as string, process.argv.slice(2), { execArgv, env: { ...process.env, [ROLE]: after } });
}

/** A program can end the process before it has answered. */
function ask(renderer: ChildProcess): Promise<Outcome> {
  return new Promise((answer) => {
    renderer.removeAllListeners('close').once('message', answer);
    renderer.once('close', () => answer('ran-program')).send('render', () => undefined);
  });
}

function serve(render: () => Promise<unknown>): void {
  const prepared = process.env[ROLE] === 'ran-program' ? prepareForPrograms() : undefined;
  delete process.env[ROLE];
  keepListingThread();
  let runs = 0;
  process.on('message', async () => {
    // A program that waits for ever must end this process, as it ends a single synth.
    process.channel?.unref();
    await prepared;
    await render().catch(printFailure);
    const outcome: Outcome = hasRunProgram() ? 'ran-program' : ++runs < RUNS_PER_PROCESS ? 'ready' : 'spent';
    process.channel?.ref();
    process.send?.(outcome, () => outcome !== 'ready' && process.connected && process.disconnect());
  });
}
