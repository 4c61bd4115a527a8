export * from './constructs/core.js';
