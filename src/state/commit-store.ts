import type { StateDelta } from './keyed-store.js';

/** How far one partition of a source has been read. */
export interface Progress {
  /** Records, or lines, so far. */
  readonly offset: number;
  /** What the source's `read` needs to go on from there. */
  readonly position: unknown;
  readonly bytes: number;
  readonly ended: boolean;
}

/** What one operator actor saves at a barrier. */
export interface Saved {
  readonly delta: StateDelta | undefined;
  /** State that belongs to no key. */
  readonly unkeyed: unknown;
  readonly counts: readonly number[];
}

/** What that actor starts from. */
export interface Restored {
  readonly log: readonly Uint8Array[];
  readonly unkeyed: unknown;
  readonly counts: readonly number[];
}

export interface Commit {
  readonly epoch: number;
  /** For each source, for each partition. */
  readonly progress: readonly (readonly Progress[])[];
  /** By the id of the actor. */
  readonly saved: ReadonlyMap<string, Saved>;
}

/** Decides epochs: one is committed when, and only when, `commit` has taken all of it. */
export class MemoryCommitStore {
  epoch = 0;
  progress: Commit['progress'] = [];
  private readonly actors = new Map<string, Restored & { readonly log: Uint8Array[] }>();

  commit({ epoch, progress, saved }: Commit): void {
    this.epoch = epoch;
    this.progress = progress;
    for (const [id, { delta, unkeyed, counts }] of saved) {
      const log = delta?.full ? [] : (this.actors.get(id)?.log ?? []);
      if (delta) log.push(delta.bytes);
      this.actors.set(id, { log, unkeyed, counts });
    }
  }

  restore(id: string): Restored {
    return this.actors.get(id) ?? { log: [], unkeyed: undefined, counts: [] };
  }
}
