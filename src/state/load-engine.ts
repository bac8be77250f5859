import type { OpenStore } from './keyed-store.js';

export interface DiskSetup {
  /** Where scratch files go. */
  readonly folder: string;
  /** What each store may keep in memory. */
  readonly cacheEntries: number;
  readonly cacheBytes: number;
}

/** The engine of `store: 'disk'`. Every thread pays for the code that it loads, so only its users do. */
export async function loadEngine(setup: DiskSetup): Promise<OpenStore> {
  const { DiskStore } = await import('./disk/disk-store.js');
  return (width) => new DiskStore(width, setup);
}
