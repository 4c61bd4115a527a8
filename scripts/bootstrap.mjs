// Makes a fresh clone runnable: installs the locked dependencies when they are missing, then compiles.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

function npm(...args) {
  const { status } = spawnSync('npm', args, { stdio: ['ignore', 2, 2], shell: process.platform === 'win32' });
  if (status !== 0) process.exit(status ?? 1);
}

if (!existsSync('node_modules/.package-lock.json')) npm('ci', '--include=dev', '--no-audit', '--no-fund');
npm('run', '--silent', 'build');
