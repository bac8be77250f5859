import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{js,ts}'],
    typecheck: { enabled: true, include: ['test/**/*.test-d.ts'], tsconfig: 'tsconfig.test.json' },
    // The default leaves a core free, which on two cores runs one file at a time.
    maxWorkers: '100%',
    testTimeout: 60_000,
    // Tests of the public API import 'millrace', the build in dist/, as a user's tests would.
    server: { deps: { external: [/\/dist\//] } },
  },
});
