import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tool } from '../../scripts/tools.js';
import { tempFolder, writeFiles } from './project.js';

/** One document as `kubectl patch --local` reads and patches it. No server is involved. */
export function kubectlPatch(text: string | Uint8Array, patch: object = {}, type = 'merge') {
  const folder = tempFolder();
  writeFiles(folder, { 'input.yaml': text, kubeconfig: '' });
  const args = [
    'patch',
    '--local',
    '-f',
    join(folder, 'input.yaml'),
    '--type',
    type,
    '-p',
    JSON.stringify(patch),
    '-o',
    'json',
  ];
  const options = { encoding: 'utf8', maxBuffer: 1 << 28, stdio: 'pipe' } as const;
  return JSON.parse(execFileSync(tool('kubectl'), ['--kubeconfig', join(folder, 'kubeconfig'), ...args], options));
}
