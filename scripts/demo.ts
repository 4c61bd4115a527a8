// `npm run demo`: applies the example fleet to real API servers on loopback, tampers with it, shows the drift and repairs it.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import pc from 'picocolors';
import { startControlPlane, type ApiServer } from './control-plane.js';
import { howToGet, installTools } from './tools.js';

const ROOT = resolve(__dirname, '..');
const DIST = 'dist/shop';

function say(text: string): void {
  console.log(`\n${pc.bold(`# ${text}`)}`);
}

function fleetc(kubeconfig: string, expected: number, ...args: string[]): void {
  console.log(pc.cyan(`$ fleetc ${args.join(' ')}`));
  const options = { cwd: ROOT, env: { ...process.env, KUBECONFIG: kubeconfig }, stdio: 'inherit' } as const;
  const { status } = spawnSync(process.execPath, [join(ROOT, 'bin/fleetc.js'), ...args], options);
  if (status !== expected) throw new Error(`fleetc exited with ${status}, not ${expected}`);
}

function kubectl(server: ApiServer, command: string): void {
  console.log(pc.cyan(`$ kubectl --context ${server.name} -n shop ${command}`));
  process.stdout.write(server.kubectl(['-n', 'shop', ...command.split(' ')]));
}

async function main(): Promise<void> {
  const missing = installTools().filter((name) => name === 'etcd' || name.startsWith('kube'));
  if (missing.length > 0) throw new Error(howToGet(missing));
  const clusters = readdirSync(join(ROOT, DIST, 'clusters'));
  say(`Starting an API server for each of ${clusters.join(', ')}. They have no nodes, and go away at the end.`);
  const { kubeconfig, servers, stop } = await startControlPlane(clusters);
  try {
    const [paris, ohio] = [servers.paris, servers.ohio] as [ApiServer, ApiServer];
    say('Apply the fleet to the empty clusters.');
    fleetc(kubeconfig, 0, 'apply', DIST, '--yes');
    say('The servers have added defaults and addresses. None of that is drift.');
    fleetc(kubeconfig, 0, 'drift', DIST);
    say('Someone changes production by hand.');
    kubectl(paris, 'set image deployment/web *=example.com/shop/web:hotfix');
    kubectl(paris, 'set env deployment/web DEBUG=1');
    kubectl(ohio, 'scale deployment/web --replicas=1');
    kubectl(ohio, 'delete configmap/site');
    say('Drift names each field, both values and who set it, and exits 1.');
    fleetc(kubeconfig, 1, 'drift', DIST);
    say('Repair it. Only what differs is written.');
    fleetc(kubeconfig, 0, 'apply', DIST, '--yes', '--revert-additions');
    fleetc(kubeconfig, 0, 'drift', DIST);
  } finally {
    await stop();
  }
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 2;
});
