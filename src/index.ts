export * from './constructs/core.js';
export { diff, type DiffOptions } from './review/diff.js';
export type { Change, Danger, Diff, FleetDiff } from './review/format.js';
