import { howToGet, installTools } from '../../scripts/tools.js';

export function setup() {
  const missing = installTools();
  if (missing.length > 0) console.warn(`Some tests will be skipped. ${howToGet(missing)}.`);
}
