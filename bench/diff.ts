// One image bump on 1,000 clusters on which every object is unique, against the synth that rendered it.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { APPS, yamlFleet } from './fleet.js';
import { median, seconds, time, timeFleetc, workspace, type Row } from './harness.js';

const CLUSTERS = 1000;
const ROUNDS = 3;
const EXPECTED = /On all 1,000 clusters\n {2}~ Deployment app-00\/app-00 .*\n.*\{1\.4\.2 → 1\.5\.0\}\n$/;

export async function run(): Promise<Row[]> {
  const root = workspace(yamlFleet(CLUSTERS, 'every-object'));
  const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.invalid'];
  const git = (...args: string[]) => time(root, 'git', [...identity, '-c', 'gc.auto=0', ...args]);
  const commit = async (): Promise<void> => {
    await git('add', 'dist');
    await git('commit', '--quiet', '--no-gpg-sign', '--message', 'render');
  };
  await git('init', '--quiet');
  await timeFleetc(root, ['synth']);
  cpSync(join(root, 'dist'), join(root, 'before'), { recursive: true });
  await commit();

  const bumped = yamlFleet(CLUSTERS, 'every-object', (app) => (app === APPS[0] ? '1.5.0' : '1.4.2'));
  for (const [path, text] of Object.entries(bumped)) writeFileSync(join(root, path), text);
  const synth = await timeFleetc(root, ['synth']);
  await commit();

  const rows: Row[] = [];
  const cases = {
    'two folders': ['before', 'dist'],
    'two revisions': ['HEAD~', 'HEAD'],
    'a revision and a folder': ['HEAD~'],
  };
  for (const [name, sides] of Object.entries(cases)) {
    const diff = await median(ROUNDS, () => timeFleetc(root, ['diff', ...sides], [1]));
    if (!EXPECTED.test(diff.stdout)) throw new Error(`the diff of ${name} is not the one bump:\n${diff.stdout}`);
    rows.push({
      case: `diff of ${name}: one image bump, 1,000 clusters, every object unique`,
      measured: `${seconds(diff.seconds)}, ${diff.megabytes} MB`,
      against: `the synth of that bump ${seconds(synth.seconds)}: ${(diff.seconds / synth.seconds).toFixed(2)}×`,
      bar: 'no slower than the synth',
      met: diff.seconds <= synth.seconds,
    });
  }
  return rows;
}
