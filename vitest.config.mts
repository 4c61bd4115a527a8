import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Many tests start real servers or whole processes; the limits only catch a hang.
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 240_000,
    maxWorkers: 3,
    globalSetup: 'test/support/setup.ts',
  },
});
