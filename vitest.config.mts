import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Many tests start real servers or whole processes; the limits only catch a hang.
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 240_000,
    maxWorkers: 3,
    // Loading the source afresh for each file would be a tenth of the run.
    isolate: false,
    setupFiles: 'test/support/each-file.ts',
    globalSetup: 'test/support/setup.ts',
  },
});
