import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** The path of `name` on PATH, or of what the environment variable `FLEETC_<NAME>` names instead. */
export function findProgram(name: string): string | undefined {
  const wanted = process.env[`FLEETC_${name.toUpperCase()}`] || name;
  const folders = /[\\/]/.test(wanted) ? ['.'] : (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const suffixes = process.platform === 'win32' ? ['', '.exe'] : [''];
  return folders.flatMap((folder) => suffixes.map((suffix) => resolve(folder, wanted + suffix))).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
