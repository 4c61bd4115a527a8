export { apply } from './apply.js';
export { drift } from './drift.js';
export type { ApplyOptions, DriftOptions } from './options.js';
export type * from './results.js';
