import { freeBuffers } from '../../core/free-buffers.js';
import type { LogRef } from './commit.js';

/** How any thread can read a log: from these chunks, or with `readLog` from this file. */
export type LogContent = { readonly chunks: readonly Uint8Array[] } | (LogRef & { readonly folder: string });

/** Named lists of chunks that only grow. A log is deleted when commits have stopped naming it. */
export abstract class Logs {
  protected nextNumber = 1;
  /** A log that is still being filled for its first commit is not among these, and so is left alone. */
  protected readonly settled = new Set<string>();
  private readonly fresh = new Set<string>();

  /** Gives all of the log so far. A failure to write it is reported by `flush`. */
  abstract append(name: string, chunk: Uint8Array): LogRef;
  abstract contentOf(log: LogRef): LogContent;
  protected abstract remove(name: string): void;

  /** Resolves when all that has been appended is safe. */
  async flush(): Promise<void> {}

  /** Resolves when no work is under way, however it ended. */
  async settle(): Promise<void> {}

  create(kind: 'state' | 'output'): string {
    const name = `${kind}-${this.nextNumber++}.log`;
    this.fresh.add(name);
    return name;
  }

  /** A commit that names these logs has been made. */
  keepOnly(logs: readonly LogRef[]): void {
    const kept = new Set(logs.map(({ name }) => name));
    for (const name of this.settled) {
      if (kept.has(name)) continue;
      this.settled.delete(name);
      this.remove(name);
    }
    for (const name of kept) if (this.fresh.delete(name)) this.settled.add(name);
  }

  /** After a rollback nobody appends to the logs that there are. */
  abandon(): void {
    for (const name of this.fresh) this.settled.add(name);
    this.fresh.clear();
  }
}

/** Logs in the calling thread's memory. A chunk that is appended belongs to its log from then on. */
export class MemoryLogs extends Logs {
  private readonly logs = new Map<string, { readonly chunks: Uint8Array[]; bytes: number }>();
  /** Logs whose chunks have been given to a reader, who may still hold them. */
  private readonly lent = new Set<string>();

  append(name: string, chunk: Uint8Array): LogRef {
    const log = this.logs.get(name) ?? { chunks: [], bytes: 0 };
    this.logs.set(name, log);
    log.chunks.push(chunk);
    log.bytes += chunk.length;
    return { name, bytes: log.bytes, checksum: 0 };
  }

  contentOf({ name, bytes }: LogRef): LogContent {
    let end = 0;
    const chunks = this.logs.get(name)?.chunks.filter((chunk) => {
      end += chunk.length;
      return end <= bytes;
    });
    if (chunks) this.lent.add(name);
    return { chunks: chunks ?? [] };
  }

  protected remove(name: string): void {
    if (!this.lent.delete(name)) freeBuffers(this.logs.get(name)?.chunks ?? []);
    this.logs.delete(name);
  }
}
