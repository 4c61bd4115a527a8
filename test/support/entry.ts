// What tests get for src/index.js. Its `require` on demand finds only compiled files, so here those parts are imported.
export * from '../../src/index.ts';
export { FateFederation, OpenFlFederation } from '../../src/constructs/federation/index.js';
export { Kyma } from '../../src/constructs/kyma/index.js';
export { LeafHubs } from '../../src/constructs/leaf-hub/index.js';
export { Liqo, LiqoV0 } from '../../src/constructs/liqo/index.js';
export { diff } from '../../src/review/diff.js';
