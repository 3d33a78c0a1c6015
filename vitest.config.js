import { defineConfig } from 'vitest/config';

// Packages import each other's builds. Left external, they run under Node itself, as they do for users.
export default defineConfig({
  test: {
    include: ['**/test/**/*.test.ts'],
    server: { deps: { external: [/\/dist\//] } },
    // Most tests wait on servers and child processes, so no core is kept back for the runner.
    maxWorkers: '100%',
    env: { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
