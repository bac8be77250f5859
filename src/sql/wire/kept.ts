import { type Condition, SqlError } from '../errors.js';
import { MAX_KEPT_BYTES } from './limits.js';

export interface KeptKind {
  readonly noun: string;
  readonly maxCount: number;
  readonly missing: Condition;
  readonly duplicate: Condition;
}

/** The prepared statements or the portals of a connection. The one named '' gives way to the next. */
export class Kept<T extends { readonly bytes: number }> {
  private readonly items = new Map<string, T>();
  private bytes = 0;

  constructor(private readonly kind: KeptKind) {}

  entries(): Iterable<[string, T]> {
    return this.items;
  }

  get(name: string): T {
    const item = this.items.get(name);
    if (!item) throw new SqlError(this.kind.missing, `there is no ${this.kind.noun} "${name}"`);
    return item;
  }

  /** To be called before the work of making an item, and so before `add`. */
  makeRoom(name: string, bytes: number): void {
    const { noun, maxCount, duplicate } = this.kind;
    if (name === '') this.delete(name);
    if (this.items.has(name)) throw new SqlError(duplicate, `there is a ${noun} "${name}" already`);
    const isTooMany = name !== '' && this.items.size - Number(this.items.has('')) >= maxCount;
    if (isTooMany || this.bytes + bytes > MAX_KEPT_BYTES) {
      const most = isTooMany ? maxCount.toLocaleString('en') : `${MAX_KEPT_BYTES / 2 ** 20} MiB of`;
      throw new SqlError('program_limit_exceeded', `a connection may keep at most ${most} ${noun}s`);
    }
  }

  add(name: string, item: T): void {
    this.items.set(name, item);
    this.bytes += item.bytes;
  }

  delete(name: string): void {
    this.bytes -= this.items.get(name)?.bytes ?? 0;
    this.items.delete(name);
  }

  clear(): void {
    this.items.clear();
    this.bytes = 0;
  }
}
