import { MillraceError, messageOf } from '../core/errors.js';
import type { OpenStore } from './keyed-store.js';

export interface DiskSetup {
  /** Where scratch files go. */
  readonly folder: string;
  /** What each store may keep in memory. */
  readonly cacheEntries: number;
  readonly cacheBytes: number;
}

/** The engine of `store: 'disk'`. It has native code and is slow to load, so only its users load it. */
export async function loadEngine(setup: DiskSetup): Promise<OpenStore> {
  const { DiskStore } = await import('./disk/disk-store.js').catch((cause) => {
    const message = `store: 'disk' needs the package lmdb, which can't be loaded: ${messageOf(cause)}`;
    throw new MillraceError('CANNOT_LOAD', message, { cause });
  });
  return (width) => new DiskStore(width, setup);
}
