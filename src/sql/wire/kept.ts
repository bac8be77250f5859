import { type Condition, SqlError } from '../errors.js';
import { MAX_KEPT_BYTES } from './limits.js';

export interface KeptKind {
  readonly noun: string;
  readonly maxCount: number;
  readonly missing: Condition;
  readonly duplicate: Condition;
}

/** The prepared statements or the portals of a connection. The one named '' gives way to the next, so no limit counts it. */
export class Kept<T extends { readonly bytes: number }> {
  private readonly items = new Map<string, T>();
  private namedBytes = 0;

  constructor(private readonly kind: KeptKind) {}

  entries(): Iterable<[string, T]> {
    return this.items;
  }

  get(name: string): T {
    const item = this.items.get(name);
    if (!item) throw new SqlError(this.kind.missing, `there is no ${this.kind.noun} "${name}"`);
    return item;
  }

  add(name: string, item: T): void {
    if (name !== '') {
      this.checkRoom(name, item.bytes);
      this.namedBytes += item.bytes;
    }
    this.items.set(name, item);
  }

  delete(name: string): void {
    if (name !== '') this.namedBytes -= this.items.get(name)?.bytes ?? 0;
    this.items.delete(name);
  }

  clear(): void {
    this.items.clear();
    this.namedBytes = 0;
  }

  private checkRoom(name: string, bytes: number): void {
    const { noun, maxCount, duplicate } = this.kind;
    if (this.items.has(name)) throw new SqlError(duplicate, `there is a ${noun} "${name}" already`);
    const isTooMany = this.items.size - Number(this.items.has('')) >= maxCount;
    if (isTooMany || this.namedBytes + bytes > MAX_KEPT_BYTES) {
      const most = isTooMany ? maxCount.toLocaleString('en') : `${MAX_KEPT_BYTES / 2 ** 20} MiB of`;
      throw new SqlError('program_limit_exceeded', `a connection may keep at most ${most} ${noun}s`);
    }
  }
}
