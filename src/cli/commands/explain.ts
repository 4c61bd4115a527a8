import type { Command } from 'commander';
import { examples } from '../terminal.js';

interface Flags {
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
    .option('--fleet <dir>', 'the folder of the fleet (default: each folder of fleets/)')
    .option('--graph', 'draw clusters, units and edges as Mermaid')
    .addHelpText(
      'after',
      examples(
        'fleetc explain paris',
        'fleetc explain paris Deployment/shop/web',
        'fleetc explain paris Deployment/web spec.replicas',
        'fleetc explain --graph --fleet fleets/shop',
      ),
    )
    .action(
      async (
        cluster: string | undefined,
        object: string | undefined,
        field: string | undefined,
        { fleet, graph }: Flags,
      ) => {
        const { runExplain } = await import('../run-explain.js');
        process.exitCode = await runExplain({ folders: fleet ? [fleet] : [], cluster, object, field, graph });
      },
    );
}
