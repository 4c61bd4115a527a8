import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { diskFiles } from '../../store/files.js';
import { starterFiles } from '../starter.js';
import { examples, print, tell } from '../terminal.js';

export function define(command: Command): void {
  command
    .description(
      'Writes a small fleet in fleets/demo, cdk8s.yaml, Git settings and the CI workflows, and adds what they need ' +
        'to package.json. It overwrites nothing.',
    )
    .argument('[dir]', 'the project', '.')
    .option('--yaml', 'write the fleet in YAML, not TypeScript')
    .addHelpText('after', examples('fleetc init', 'fleetc init platform --yaml'))
    .action((folder: string, { yaml }: { yaml?: boolean }) => init(folder, yaml ?? false));
}

function init(folder: string, yaml: boolean): void {
  const project = diskFiles(folder);
  const hasFleet = project.list('fleets').length > 0;
  // All are worked out before any is written, so a fault leaves the project as it was.
  const files = starterFiles(yaml ? 'yaml' : 'typescript')
    .filter(({ path }) => !(hasFleet && path.startsWith('fleets')))
    .map(({ path, content }) => ({
      path: join(folder, path),
      before: project.read(path),
      after: content(project.read(path)),
    }));
  for (const { path, before, after } of files) {
    print(`${before === undefined ? 'created' : before === after ? 'kept   ' : 'updated'} ${path}`);
    if (before === after) continue;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, after);
  }
  if (!/^output:\s*["']?cdk8s\.out/m.test(project.read('cdk8s.yaml') ?? '')) {
    tell('warning: set "output: cdk8s.out" in cdk8s.yaml, or `cdk8s synth` will delete dist/ before every run');
  }
  const install = existsSync(join(folder, 'node_modules/fleetc'))
    ? 'npm install'
    : 'install fleetc there as the README shows';
  tell(`\nNext${folder === '.' ? '' : `, in ${folder}`}: ${install}, then npx fleetc synth`);
}
