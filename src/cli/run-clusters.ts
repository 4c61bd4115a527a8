import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { FleetError } from '../base/diagnostic.js';
import { printable, show } from '../base/text.js';
import { parseSelector } from '../model/selector.js';
import { clusterName } from '../model/specs/common.js';
import { discoverClusters, type DiscoverOptions } from '../operate/discover/discover.js';
import { interruption } from './cluster-options.js';
import { EXIT, print, tell } from './terminal.js';

export interface ClustersFlags {
  readonly from: DiscoverOptions['from'];
  readonly context?: string;
  readonly namespace?: string;
  readonly hub?: string;
  readonly match?: string;
  readonly selector?: string;
  readonly check?: boolean;
  readonly kubeconfig?: string;
  readonly requestTimeout?: number;
}

export async function runClusters(folder: string, flags: ClustersFlags): Promise<number> {
  checkFlags(flags);
  const { selector, requestTimeout: requestTimeoutSeconds, ...options } = flags;
  const labels = selector === undefined ? {} : parseSelector(selector);
  if (!labels) throw new FleetError(`${show(selector)} is not a label selector; write one such as tier=edge,env!=dev`);
  const { added, changed, unchanged, gone, silent } = await discoverClusters(folder, {
    ...options,
    labels,
    requestTimeoutSeconds,
    signal: interruption(),
  });
  const { check } = flags;
  const lines = [
    ...added.map(({ name, file }) => `new      ${name}: ${file}`),
    ...changed.map(({ name, changes }) => `changed  ${name}: ${changes.join(', ') || 'its source is noted'}`),
    ...gone.map(({ name, file, deleting }) => {
      const state = deleting ? 'its hub is deleting it, so Placements let go of it' : 'no longer listed, and kept';
      return `gone     ${name}: ${state}; to remove it, set retire in ${file}`;
    }),
    ...silent.map((name) => `silent   ${name}: it reports no status, and keeps the last one`),
    `${added.length} new, ${changed.length} changed, ${unchanged} unchanged, ${gone.length} gone${check ? '; nothing was written' : ''}`,
  ];
  print(printable(lines.join('\n')));
  for (const { name, sourceName } of added.filter((cluster) => cluster.sourceName)) {
    const entry = `${name}: ${JSON.stringify(sourceName)}`;
    tell(printable(`Argo CD knows this cluster by another name; add to the fleet's argocd.destinations: ${entry}`));
  }
  if (!check && added.length > 0 && existsSync(join(folder, 'main.ts')))
    tell("main.ts reads these files through fleet.load('clusters')");
  return gone.length > 0 || (check && added.length + changed.length > 0) ? EXIT.finding : EXIT.clean;
}

function checkFlags({ from, context, namespace, hub }: ClustersFlags): void {
  if (from !== 'kubeconfig' && context === undefined)
    throw new FleetError(`--from ${from} needs --context, the kubeconfig context of the cluster to ask`);
  if (from === 'kubeconfig' && context !== undefined)
    throw new FleetError('--context is for --from ocm and --from argocd; choose contexts with --match');
  if (namespace !== undefined && from !== 'argocd') throw new FleetError('--namespace is for --from argocd');
  if (hub !== undefined && from !== 'ocm') throw new FleetError('--hub is for --from ocm');
  if (hub !== undefined && !clusterName.safeParse(hub).success)
    throw new FleetError(`${show(hub)} is not a cluster's name; give --hub the name that the hub has in the fleet`);
}
