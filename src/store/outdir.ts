import { lstatSync, rmdirSync, symlinkSync, unlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

export interface Destination {
  readonly folder: string;
  /** A link to the folder that is made after a successful run. */
  readonly link?: string;
}

/**
 * `cdk8s synth` deletes its output folder before it runs the app, so a failed run would wipe `dist/`. With
 * `output: cdk8s.out`, we write `dist/` and leave `cdk8s.out` as a link to it, which is all that it then deletes.
 */
export function destinationOf(stated: string | undefined): Destination {
  const outdir = stated ?? (process.env.CDK8S_OUTDIR || 'dist');
  return basename(outdir) === 'cdk8s.out'
    ? { folder: join(dirname(outdir), 'dist'), link: outdir }
    : { folder: outdir };
}

export function makeLink({ folder, link }: Destination): void {
  if (link === undefined) return;
  const old = lstatSync(link, { throwIfNoEntry: false });
  if (old?.isSymbolicLink()) unlinkSync(link);
  else if (old) rmdirSync(link);
  symlinkSync(basename(folder), link, 'junction');
}
