import type { Command } from 'commander';
import type { VendorFlags } from '../run-vendor.js';
import { examples } from '../terminal.js';

export function define(command: Command): void {
  command
    .description(
      `Copy a pinned Helm chart into the repository, so that synth stays offline.

  1. Fetch one exact version with \`helm pull\`, which uses Helm's own credentials.
  2. Write it to NAME-VERSION.tgz, and its source and digest to NAME-VERSION.tgz.pin. Commit both.

Without --version, it fetches again each pinned archive at or below the path that is missing or changed.
A download whose digest differs from its pin is refused.`,
    )
    .argument('[chart]', "a chart's name or oci:// address; or without --version, a path (default: .)")
    .option('--repo <url>', 'the chart repository')
    .option('--version <version>', 'the exact version')
    .option('--out <dir>', 'where to write (default: charts)')
    .addHelpText(
      'after',
      examples(
        'fleetc vendor redis --repo https://charts.example.com --version 1.4.2 --out fleets/shop/charts',
        'fleetc vendor oci://registry.example.com/charts/redis --version 1.4.2',
        'fleetc vendor',
      ),
    )
    .action(async (chart: string | undefined, flags: VendorFlags) => {
      (await import('../run-vendor.js')).runVendor(chart, flags);
    });
}
