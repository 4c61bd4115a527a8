// Each command that needs no cluster, on 1,000 clusters and on ten times as many.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { kubeconfigFor } from '../scripts/control-plane.js';
import { APPS, clusterNames, yamlFleet } from './fleet.js';
import { tenfold, timeFleetc, workspace, type Measured, type Row } from './harness.js';

async function measure(size: number): Promise<Record<string, Measured>> {
  const names = clusterNames(size);
  // `clusters` only reads the kubeconfig.
  const contexts = names.map((name) => ({ name, url: 'https://127.0.0.1:1', token: 'unused', certFile: 'unused' }));
  const root = workspace({ ...yamlFleet(size, 'one-in-ten'), kubeconfig: kubeconfigFor(contexts) });
  const [fleet, app] = ['fleets/bench', APPS[0]];
  for (const folder of ['empty', 'listed']) mkdirSync(join(root, folder));
  await timeFleetc(root, ['synth', '--out', 'before']);
  const bumped = yamlFleet(size, 'one-in-ten', (each) => (each === app ? '1.5.0' : '1.4.2'));
  for (const [path, text] of Object.entries(bumped)) writeFileSync(join(root, path), text);
  await timeFleetc(root, ['synth']);
  return {
    'synth --check': await timeFleetc(root, ['synth', '--check']),
    'diff of one bump': await timeFleetc(root, ['diff', 'before', 'dist'], [1]),
    'diff against an empty base': await timeFleetc(root, ['diff', 'empty', 'dist'], [1]),
    explain: await timeFleetc(root, ['explain', '--dir', fleet, String(names[0]), `Deployment/${app}`]),
    clusters: await timeFleetc(root, ['clusters', 'listed', '--kubeconfig', 'kubeconfig']),
  };
}

export async function run(): Promise<Row[]> {
  const [few, many] = [await measure(1000), await measure(10_000)];
  return Object.entries(many).map(([name, large]) =>
    tenfold(`${name}, 10,000 clusters`, large, few[name] as Measured, '1,000 clusters'),
  );
}
