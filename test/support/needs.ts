import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { findTool, howToGet, type Tool } from '../../scripts/tools.js';

export const KUBE: Tool[] = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kubectl'];

/** A file in the folder of other projects' CRDs and recordings, which this repository does not carry. */
export function upstream(...path: string[]) {
  return join(process.env.FLEETC_UPSTREAM ?? '', ...path);
}

/** A suite that needs programs, or the upstream folder. Without them it is skipped; in CI a missing program fails. */
export function describeWith(needs: readonly (Tool | 'upstream')[], name: string, suite: () => void) {
  const missing = needs.filter((need) => need !== 'upstream' && !findTool(need));
  if (missing.length > 0 && process.env.CI === 'true') {
    test(name, () => {
      throw new Error(howToGet(missing));
    });
  } else if (missing.length > 0) {
    test.skip(`${name} (${howToGet(missing)})`);
  } else if (needs.includes('upstream') && !(process.env.FLEETC_UPSTREAM && existsSync(upstream()))) {
    test.skip(`${name} (set FLEETC_UPSTREAM to the folder of upstream CRDs)`);
  } else {
    describe(name, suite);
  }
}
