import { deepStrictEqual } from 'node:assert';
import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { clusterNames, documents, yamlFleet } from './fleet.js';
import { median, seconds, time, timeFleetc, workspace, type Row } from './harness.js';

const CLUSTERS = 1000;

const ROLLOUT = {
  apiVersion: 'fleetc.dev/v1',
  kind: 'Rollout',
  metadata: { name: 'bump' },
  spec: {
    override: { image: 'example.com/shop/app-07:1.5.0' },
    waves: [
      { name: 'staging', clusters: { env: 'staging' } },
      { name: 'early', percent: 40 },
    ],
  },
};

type Run = Awaited<ReturnType<typeof timeFleetc>>;

/** From cold: a new process, and no `dist/`. Earlier output is moved aside, since deleting it would busy the disk. */
function synth(root: string, rounds: number): Promise<Run> {
  let round = 0;
  return median(rounds, async () => {
    if (existsSync(join(root, 'dist'))) renameSync(join(root, 'dist'), join(root, `dist-${round++}`));
    await time(root, 'sync', []);
    return timeFleetc(root, ['synth']);
  });
}

/** The second of three waves is promoted, so half the fleet has the change and every cluster has a lock file. */
async function midRollout(clusters: number, rounds: number): Promise<Run> {
  const root = workspace({ ...yamlFleet(clusters, 'one-in-ten'), 'fleets/bench/rollout.yaml': documents([ROLLOUT]) });
  await timeFleetc(root, ['promote', 'bump', '--skip-check']);
  const run = await synth(root, rounds);
  const updated = clusterNames(clusters).filter((cluster) =>
    readFileSync(join(root, 'dist/bench/clusters', cluster, 'app-07/manifests.yaml'), 'utf8').includes(':1.5.0'),
  );
  deepStrictEqual(updated.length, clusters / 2);
  return run;
}

const cost = (run: Run): string => `${seconds(run.seconds)}, ${run.megabytes} MB`;

export async function run(): Promise<Row[]> {
  const plain = await synth(workspace(yamlFleet(CLUSTERS, 'one-in-ten')), 3);
  const rolling = await midRollout(CLUSTERS, 3);
  const large = await midRollout(10 * CLUSTERS, 1);
  const growth = large.seconds / rolling.seconds;
  return [
    {
      case: '1,000 clusters, at the second of three waves',
      measured: cost(rolling),
      against: `without the rollout ${cost(plain)}: ${(rolling.seconds / plain.seconds).toFixed(2)}× the time`,
    },
    {
      case: '10,000 clusters, at the second of three waves',
      measured: cost(large),
      against: `${growth.toFixed(1)}× the time of 1,000`,
      bar: 'at most 12×, under 1 GB',
      met: growth <= 12 && large.megabytes < 1024,
    },
  ];
}
