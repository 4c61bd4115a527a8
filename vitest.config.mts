import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const entry = fileURLToPath(new URL('test/support/entry.ts', import.meta.url));

export default defineConfig({
  resolve: { alias: [{ find: /^[./]+\/src\/index\.js$/, replacement: entry }] },
  // Many tests start real servers or whole processes; the limits only catch a hang.
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 180_000,
    hookTimeout: 240_000,
    maxWorkers: 3,
    globalSetup: 'test/support/setup.ts',
  },
});
