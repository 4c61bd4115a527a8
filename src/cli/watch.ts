import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, resolve } from 'node:path';
import { watch } from 'chokidar';
import { tell } from './terminal.js';

const SETTLE_MS = 100;

/** Runs this command again, without `--watch`, whenever a source changes. A new process sees every edited module. */
export async function watchAndRerun(folders: readonly string[], out: string): Promise<void> {
  const roots = ['.', ...folders].map((folder) => resolve(folder));
  const ignored = (path: string): boolean =>
    !roots.includes(path) && (path === resolve(out) || /^(\..*|node_modules|cdk8s\.out|.*~)$/.test(basename(path)));
  const args = [...process.execArgv, ...process.argv.slice(1).filter((arg) => arg !== '--watch')];
  let timer: NodeJS.Timeout | undefined;
  let queued = false;
  let runs = Promise.resolve();
  const run = async (): Promise<void> => {
    queued = false;
    await once(spawn(process.execPath, args, { stdio: 'inherit' }), 'close');
    tell('watching for changes; Ctrl-C stops');
  };
  const schedule = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!queued) runs = runs.then(run);
      queued = true;
    }, SETTLE_MS);
  };
  const watcher = watch(roots, { ignored, ignoreInitial: true }).on('ready', schedule).on('all', schedule);
  const [error] = await once(watcher, 'error');
  throw error;
}
