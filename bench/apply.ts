// A first apply and a clean drift check on five real API servers, against kubectl on all five at once.
import { join } from 'node:path';
import { startControlPlane } from '../scripts/control-plane.js';
import { median, seconds, time, timeFleetc, workspace, type Row } from './harness.js';

const CLUSTERS = ['a', 'b', 'c', 'd', 'e'];
const APPS = 40;
const ROUNDS = 3;

/** Each cluster gets a namespace and 200 objects in it, of which one in five names the cluster. */
function program(name: string): string {
  return `
import { Binding, Cluster, Fleet, Unit } from 'fleetc';
const namespace = '${name}';
const app = (name: string, cluster: string) => {
  const [metadata, labels] = [{ namespace, name }, { app: name }];
  const container = { name, image: 'example.com/app:1', ports: [{ containerPort: 80 }], resources: { limits: { cpu: '1000m' } } };
  const template = { metadata: { labels }, spec: { serviceAccountName: name, containers: [container] } };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { level: 'info', name, cluster } },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 80 }] } },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { selector: { matchLabels: labels }, template } },
    { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec: { podSelector: { matchLabels: labels } } },
  ];
};
const fleet = new Fleet({ name: namespace });
for (const cluster of ${JSON.stringify(CLUSTERS)}) new Cluster(fleet, cluster);
const apps = (cluster: string) => Array.from({ length: ${APPS} }, (_, i) => app('app-' + i, cluster)).flat();
const unit = new Unit(fleet, 'apps', {
  objects: ({ cluster }) => [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, ...apps(cluster.name)],
});
new Binding(fleet, 'everywhere', { clusters: 'all', units: [unit] });
fleet.synth();
`;
}

export async function run(): Promise<Row[]> {
  const names = (tool: string): string[] => Array.from({ length: ROUNDS + 1 }, (_, round) => `${tool}-${round}`);
  const fleets = [...names('fleetc'), ...names('kubectl')];
  const root = workspace(Object.fromEntries(fleets.map((name) => [`fleets/${name}/main.ts`, program(name)])));
  await timeFleetc(root, ['synth']);
  const plane = await startControlPlane(CLUSTERS);
  try {
    const fleetc = (fleet: string, ...args: string[]): ReturnType<typeof timeFleetc> =>
      timeFleetc(root, [...args, `dist/${fleet}`, '--kubeconfig', plane.kubeconfig]);
    const kubectl = async (fleet: string, verb: string): Promise<{ seconds: number }> => {
      const common = [
        '--kubeconfig',
        plane.kubeconfig,
        '--cache-dir',
        join(root, 'cache'),
        verb,
        '--server-side',
        '-R',
      ];
      const on = (cluster: string): string[] => [
        '--context',
        cluster,
        ...common,
        '-f',
        `dist/${fleet}/clusters/${cluster}`,
      ];
      const runs = await Promise.all(CLUSTERS.map((cluster) => time(root, 'kubectl', on(cluster))));
      return { seconds: Math.max(...runs.map((each) => each.seconds)) };
    };

    // The tools take turns, each in a fresh namespace. Round 0 only warms the servers and kubectl's cache.
    const [ours, theirs]: [{ seconds: number }[], { seconds: number }[]] = [[], []];
    for (let round = 0; round <= ROUNDS; round++) {
      theirs.push(await kubectl(`kubectl-${round}`, 'apply'));
      ours.push(await fleetc(`fleetc-${round}`, 'apply', '--yes'));
    }
    const middle = (runs: { seconds: number }[]): Promise<{ seconds: number }> =>
      median(ROUNDS, async () => runs.pop()!);
    const diff = await median(ROUNDS, () => kubectl('kubectl-1', 'diff'));
    const row = (
      name: string,
      own: { seconds: number },
      peer: string,
      other: { seconds: number },
      least?: number,
    ): Row => ({
      case: `${name}, ${CLUSTERS.length} clusters of ${APPS * 5} objects`,
      measured: seconds(own.seconds),
      against: `\`kubectl ${peer} --server-side\` ${seconds(other.seconds)}: ${(other.seconds / own.seconds).toFixed(1)}× as fast`,
      ...(least && { bar: `${least}× as fast`, met: other.seconds / own.seconds >= least }),
    });
    return [
      row('First apply', await middle(ours), 'apply', await middle(theirs), 1),
      row(
        'Apply with no change',
        await median(ROUNDS, () => fleetc('fleetc-1', 'apply', '--yes')),
        'apply',
        await median(ROUNDS, () => kubectl('kubectl-1', 'apply')),
      ),
      row('Clean drift', await median(ROUNDS, () => fleetc('fleetc-1', 'drift')), 'diff', diff, 4),
      row('Exhaustive drift', await median(ROUNDS, () => fleetc('fleetc-1', 'drift', '--exhaustive')), 'diff', diff),
    ];
  } finally {
    await plane.stop();
  }
}
