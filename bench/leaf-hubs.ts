// Standalone leaf hubs with every gate passed, so that all three works of each are rendered.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { slotOf, type ClusterLock } from '../src/model/lock.js';
import { writeLock } from '../src/store/lock.js';
import { openDist } from '../src/store/tree.js';
import { median, seconds, time, timeFleetc, workspace, type Row } from './harness.js';

const HUBS = 1000;
const RELEASE = { channel: 'release-2.5', csv: 'advanced-cluster-management.v2.5.1' };

const PROGRAM = `
import { Cluster, Fleet, LeafHubs } from 'fleetc';
const fleet = new Fleet({ delivery: { hub: 'global' }, secretStore: { name: 'vault' } });
const hub = new Cluster(fleet, 'global');
for (let i = 0; i < ${HUBS}; i++) new Cluster(fleet, 'leaf-' + i, { labels: { vendor: 'OpenShift' } });
const kafka = { bootstrapServer: 'kafka.example.com:443', ca: { key: 'kafka-ca' } };
new LeafHubs(fleet, 'hoh', { hub, kafka, pullSecret: { key: 'pull-secret' } });
fleet.synth();
`;

/** Writes the lock that observing would end with, from the facts that the tree asks for. */
function answerFacts(root: string): void {
  const lock = new Map<string, ClusterLock>();
  for (const tree of openDist(join(root, 'dist'))) {
    for (const consumer of tree.clusterNames()) {
      for (const demand of tree.unitNames(consumer).flatMap((unit) => tree.unit(consumer, unit).facts)) {
        const { cluster, section, key } = slotOf(demand, consumer);
        const entry = lock.get(cluster) ?? {};
        lock.set(cluster, {
          ...entry,
          [section]: { ...entry[section], [key]: demand.query.type === 'ready' || RELEASE },
        });
      }
    }
  }
  writeLock(join(root, 'fleets/hubs'), new Map(), lock);
}

export async function run(): Promise<Row[]> {
  const root = workspace({ 'fleets/hubs/main.ts': PROGRAM });
  await timeFleetc(root, ['synth']);
  answerFacts(root);
  const fresh = await median(3, () => {
    rmSync(join(root, 'dist'), { recursive: true });
    return timeFleetc(root, ['synth', '--no-holds']);
  });
  const works = openDist(join(root, 'dist'))[0]?.unitNames('global').length;
  if (works !== 3 * HUBS) throw new Error(`${works} works were rendered, not ${3 * HUBS}`);
  const again = await median(3, () => timeFleetc(root, ['synth', '--no-holds']));
  const copy = await time(root, 'cp', ['-R', 'dist', 'copy']);
  const against = (ours: number): string =>
    `copying the finished tree, ${seconds(copy.seconds)}: ${(ours / copy.seconds).toFixed(1)}× as long`;
  return [
    {
      case: '1,000 leaf hubs, 3,000 ManifestWorks',
      measured: `${seconds(fresh.seconds)}, ${fresh.megabytes} MB`,
      against: against(fresh.seconds),
      bar: 'under 5 s',
      met: fresh.seconds < 5,
    },
    {
      case: 'nothing changed',
      measured: `${seconds(again.seconds)}, ${again.megabytes} MB`,
      against: against(again.seconds),
    },
  ];
}
