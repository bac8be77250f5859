import fc from 'fast-check';
import { expect, test } from 'vitest';
import { usableCores } from '../../src/scheduler/cores.js';

const RUNS = { seed: 1, numRuns: 200 };
const hostCores = fc.integer({ min: 1, max: 300 });
const limit = fc.record({
  quota: fc.option(fc.integer({ min: 1000, max: 900_000 })),
  period: fc.constantFrom(50_000, 100_000),
});

/** The fewest cores that can use up the tightest quota. */
function naiveCores(host, limits) {
  let cores = 1;
  const isEnough = ({ quota, period }) => quota !== null && cores * period >= quota;
  while (cores < host && cores < 256 && !limits.some(isEnough)) cores++;
  return cores;
}

test('under cgroup v2 the tightest quota of the group and those above it limits the cores', () => {
  fc.assert(
    fc.property(hostCores, fc.array(limit, { minLength: 1, maxLength: 4 }), (host, limits) => {
      const files = { '/proc/self/cgroup': `0::${'/group'.repeat(limits.length - 1) || '/'}\n` };
      for (const [depth, { quota, period }] of limits.entries()) {
        files[`/sys/fs/cgroup${'/group'.repeat(depth)}/cpu.max`] = `${quota ?? 'max'} ${period}\n`;
      }
      expect(usableCores(host, (path) => files[path] ?? '')).toBe(naiveCores(host, limits));
    }),
    RUNS,
  );
});

test('under cgroup v1 the quota limits the cores, and -1 is no quota', () => {
  fc.assert(
    fc.property(hostCores, limit, (host, { quota, period }) => {
      const files = {
        '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': `${quota ?? -1}\n`,
        '/sys/fs/cgroup/cpu/cpu.cfs_period_us': `${period}\n`,
      };
      expect(usableCores(host, (path) => files[path] ?? '')).toBe(naiveCores(host, [{ quota, period }]));
    }),
    RUNS,
  );
});

test('without cgroups all the cores of the host may be used', () => {
  expect(usableCores(12, () => '')).toBe(12);
});
