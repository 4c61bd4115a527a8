// `npm run bench` runs every benchmark; `npm run bench -- synth diff` runs some.
import { readdirSync, readFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { howToGet, installTools } from '../scripts/tools.js';
import type { Row } from './harness.js';

async function main(): Promise<void> {
  const missing = installTools();
  if (missing.length > 0) throw new Error(howToGet(missing));
  const isBenchmark = (file: string): boolean =>
    /^export async function run\(/m.test(readFileSync(join(__dirname, file), 'utf8'));
  const all = readdirSync(__dirname).filter((file) => file.endsWith('.ts') && isBenchmark(file));
  const names = process.argv.length > 2 ? process.argv.slice(2) : all.map((file) => file.slice(0, -'.ts'.length));
  console.log(
    `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
  );
  for (const name of names) {
    const rows: Row[] = await (await import(`./${name}.ts`)).run();
    console.log(`\n${name}\n\n| Case | fleetc | Against | Bar |\n|---|---|---|---|`);
    for (const row of rows) {
      const verdict = row.met === undefined ? '' : row.met ? ': met' : ': **missed**';
      console.log(`| ${row.case} | ${row.measured} | ${row.against} | ${row.bar ?? ''}${verdict} |`);
    }
  }
}

void main();
