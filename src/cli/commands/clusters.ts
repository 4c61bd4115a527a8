import { Option, type Command } from 'commander';
import { parseSeconds } from '../cluster-options.js';
import type { ClustersFlags } from '../run-clusters.js';
import { examples } from '../terminal.js';

export function define(command: Command): void {
  command
    .description(
      'Lists clusters, writes DIR/clusters/NAME.yaml for each new one, and refreshes those that the YAML below DIR declares. ' +
        'It copies no credentials. A listing that fails or is empty changes nothing. ' +
        'A cluster that is no longer listed is reported (exit 1) and kept.',
    )
    .argument('<dir>', "the fleet's folder")
    .addOption(
      new Option('--from <source>', "kubeconfig contexts, an OCM hub's ManagedClusters or Argo CD's cluster Secrets")
        .choices(['kubeconfig', 'ocm', 'argocd'])
        .default('kubeconfig'),
    )
    .option('--context <name>', 'the context of the hub, or of the cluster that runs Argo CD')
    .option('-n, --namespace <name>', "Argo CD's namespace (default: argocd)")
    .option('--hub <cluster>', 'deliver to new ManagedClusters through this cluster of the fleet')
    .option('--match <pattern>', 'add only clusters whose name matches; * stands for any text')
    .option('-l, --selector <labels>', 'add only clusters whose labels match, such as tier=edge')
    .option('--check', 'write nothing; exit 1 if a file would change')
    .option('--kubeconfig <file>', 'the kubeconfig (default: $KUBECONFIG, else ~/.kube/config)')
    .option('--request-timeout <duration>', 'how long one request may take (default: 20s)', parseSeconds)
    .addHelpText(
      'after',
      examples(
        "fleetc clusters fleets/shop --match 'prod-*'",
        'fleetc clusters fleets/shop --from ocm --context hub --hub hub',
        'fleetc clusters fleets/shop --from argocd --context tools --check',
      ),
    )
    .action(async (folder: string, flags: ClustersFlags) => {
      const { runClusters } = await import('../run-clusters.js');
      process.exitCode = await runClusters(folder, flags);
    });
}
