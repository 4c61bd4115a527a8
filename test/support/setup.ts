import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { howToGet, installTools, TOOL_PATH } from '../../scripts/tools.js';

export function setup() {
  // Fleets that are compiled in the test's own process look for Helm and Kustomize there.
  process.env.PATH = TOOL_PATH;
  // kubectl and Helm start faster when they collect garbage less often.
  process.env.GOGC = '400';
  const missing = installTools();
  if (missing.length > 0) console.warn(`Some tests will be skipped. ${howToGet(missing)}.`);
  // No test reads or fills the developer's own cache of renders.
  const cache = (process.env.FLEETC_CACHE = mkdtempSync(join(tmpdir(), 'fleetc-cache-')));
  return () => rmSync(cache, { recursive: true, force: true });
}
