import { defineConfig } from 'vitest/config';

// Packages import each other's builds. Left external, they run under Node itself, as they do for users.
export default defineConfig({
  test: {
    include: ['**/test/**/*.test.ts'],
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
