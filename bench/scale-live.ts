// Each command that talks to clusters, on 20 clusters and on ten times as many.
import { join } from 'node:path';
import { startControlPlane, type ApiServer } from '../scripts/control-plane.js';
import { tenfold, timeFleetc, workspace, type Measured, type Row } from './harness.js';
import { NAMESPACE, virtualClusters } from './virtual-clusters.js';

const [FEW, MANY] = [20, 200];

/** 200 objects on each cluster, all of which name it, with a fact per cluster and a rollout. */
function program(clusters: readonly string[]): string {
  return `
import { Cluster, Fact, Fleet, Rollout, Unit } from 'fleetc';
import { z } from 'zod';
const namespace = '${NAMESPACE}';
const fleet = new Fleet({ name: 'scale' });
for (const name of ${JSON.stringify(clusters)}) new Cluster(fleet, name);
const pair = (name: string, cluster: string) => [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, labels: { cluster } } },
  { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { cluster } },
];
for (let app = 0; app < 20; app++) {
  const objects = ({ cluster }: any) => [0, 1, 2, 3, 4].flatMap((i) => pair('app-' + app + '-' + i, cluster.name));
  new Unit(fleet, 'app-' + app, { clusters: 'all', namespace, objects });
}
const source = { apiVersion: 'v1', kind: 'ConfigMap', namespace, name: 'app-0-0' };
new Unit(fleet, 'reader', {
  ...{ clusters: 'all', namespace },
  needs: (cluster) => ({ uid: Fact.field(cluster, { ...source, expression: 'object.metadata.uid', type: z.string() }) }),
  objects: ({ facts }) => [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'reader' }, data: { uid: facts.uid } }],
});
new Rollout(fleet, 'level', {
  override: { target: { kind: 'ConfigMap', name: 'app-1-0' }, merge: { data: { level: 'debug' } } },
  waves: [{ name: 'half', percent: 50 }],
});
fleet.synth();
`;
}

const STEPS: Record<string, string[]> = {
  'First apply': ['apply', '--yes'],
  'Apply with no change': ['apply', '--yes'],
  'Clean drift': ['drift'],
  observe: ['observe'],
  converge: ['converge', '--yes'],
  status: ['status'],
  promote: ['promote', 'level'],
};

async function measure(server: ApiServer, size: number): Promise<Measured[]> {
  const clusters = Array.from({ length: size }, (_, i) => `c${size}-${String(i).padStart(3, '0')}`);
  const root = workspace({ 'fleets/scale/main.ts': program(clusters) });
  const kubeconfig = join(root, 'kubeconfig');
  await timeFleetc(root, ['synth']);
  const stop = await virtualClusters(server, clusters, kubeconfig);
  try {
    const figures: Measured[] = [];
    for (const args of Object.values(STEPS))
      figures.push(await timeFleetc(root, [...args, '--kubeconfig', kubeconfig]));
    return figures;
  } finally {
    stop();
  }
}

export async function run(): Promise<Row[]> {
  const plane = await startControlPlane(['shared']);
  try {
    const [few, many] = [await measure(plane.servers.shared, FEW), await measure(plane.servers.shared, MANY)];
    return Object.keys(STEPS).map((name, i) =>
      tenfold(`${name}, ${MANY} clusters of 200 objects`, many[i] as Measured, few[i] as Measured, `${FEW} clusters`),
    );
  } finally {
    await plane.stop();
  }
}
