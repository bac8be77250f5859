/** A first-in, first-out queue in a ring. `Array.prototype.shift` is slow on long arrays. */
export class Fifo<T> {
  private ring: (T | undefined)[] = new Array(8);
  private head = 0;
  length = 0;

  push(item: T): void {
    if (this.length === this.ring.length) this.grow();
    this.ring[(this.head + this.length++) & (this.ring.length - 1)] = item;
  }

  peek(): T | undefined {
    return this.ring[this.head];
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const item = this.ring[this.head];
    this.ring[this.head] = undefined;
    this.head = (this.head + 1) & (this.ring.length - 1);
    this.length--;
    return item;
  }

  /** Removes and returns up to `limit` items. */
  drain(limit = this.length): T[] {
    const items = new Array<T>(Math.min(limit, this.length));
    for (let i = 0; i < items.length; i++) items[i] = this.shift() as T;
    return items;
  }

  private grow(): void {
    const { ring, head } = this;
    this.ring = ring.slice(head).concat(ring.slice(0, head));
    this.ring.length *= 2;
    this.head = 0;
  }
}
