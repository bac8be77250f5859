import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { anInteger, type Rule } from '../core/options.js';

export const MAX_THREADS = 256;

export const aThreadCount: Rule = anInteger(0, MAX_THREADS);

function readOrNothing(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** The cores that this process may use. Node 20 counts the host's, whatever a container's CPU quota. */
export function usableCores(hostCores = availableParallelism(), read = readOrNothing): number {
  const root = '/sys/fs/cgroup';
  const quotas = [`${read(`${root}/cpu/cpu.cfs_quota_us`).trim()} ${read(`${root}/cpu/cpu.cfs_period_us`)}`];
  // In cgroup v2 a quota may be set on the process's own group, or on any group above it.
  const group = /^0::(.*)$/m.exec(read('/proc/self/cgroup'))?.[1].split('/').filter(Boolean) ?? [];
  for (let depth = 0; depth <= group.length; depth++) {
    quotas.push(read([root, ...group.slice(0, depth), 'cpu.max'].join('/')));
  }
  const limits = quotas.flatMap((text) => {
    const [quota, period] = text.split(' ').map(Number);
    return quota > 0 && period > 0 ? [Math.ceil(quota / period)] : [];
  });
  return Math.min(hostCores, MAX_THREADS, ...limits);
}
