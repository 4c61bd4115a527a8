import type { Command } from 'commander';
import type { SecretResolver } from '../apply/secret-resolver.js';

/** What commander makes of the options that `addSecretOptions` defines. */
export interface SecretFlags {
  readonly secretsEnv?: string;
  readonly secretsDir?: string;
  readonly secretsFrom?: readonly string[];
}

function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** The options that say where the values of secret references may come from. */
export function addSecretOptions(command: Command): Command {
  return command
    .option('--secrets-env <prefix>', 'read secret values from the variables that begin with this')
    .option('--secrets-dir <dir>', 'read secret values from the files in this folder')
    .option(
      '--secrets-from <key>',
      'allow copying CONTEXT/NAMESPACE/NAME:KEY of a live Secret; repeat it or use *',
      collect,
    );
}

/** The option by which a key of a Secret may become a fact. */
export function addSecretFactOption(command: Command): Command {
  const help = 'allow CONTEXT/NAMESPACE/NAME:KEY of a live Secret into the lock; repeat it or use *';
  return command.option('--secret-facts <key>', help, collect);
}

/** The `secrets` option of `apply` and `drift`: nothing when no source is enabled. */
export async function secretsOption(flags: SecretFlags): Promise<SecretResolver | undefined> {
  const sources = { env: flags.secretsEnv, dir: flags.secretsDir, from: flags.secretsFrom };
  if (Object.values(sources).every((source) => source === undefined)) return undefined;
  return (await import('../apply/secrets/resolver.js')).secretResolver(sources);
}
