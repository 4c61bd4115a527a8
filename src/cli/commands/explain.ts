import type { Command } from 'commander';
import { examples } from '../terminal.js';

interface Flags {
  readonly dir?: string;
  readonly fleet?: string;
  readonly graph?: boolean;
}

export function define(command: Command): void {
  command
    .description(
      'Compiles the sources, writes nothing, and says what a cluster gets and what is held; why an object is or is ' +
        'not on it; or which file, line or override set a field.',
    )
    .argument('[cluster]', 'a cluster (default: list them)')
    .argument('[object]', 'Kind/name or Kind/namespace/name')
    .argument('[field]', 'a path such as spec.replicas or containers[web].image')
    .option('--dir <dir>', "the fleet's folder (default: each folder of fleets/)")
    .option('--fleet <name>', 'only this fleet')
    .option('--graph', 'draw clusters, units and edges as Mermaid')
    .addHelpText(
      'after',
      examples(
        'fleetc explain paris',
        'fleetc explain paris Deployment/shop/web',
        'fleetc explain paris Deployment/web spec.replicas',
        'fleetc explain --graph --fleet shop',
      ),
    )
    .action(
      async (cluster: string | undefined, object: string | undefined, field: string | undefined, flags: Flags) => {
        const { runExplain } = await import('../run-explain.js');
        process.exitCode = await runExplain({ ...flags, cluster, object, field });
      },
    );
}
