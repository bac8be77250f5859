import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BoundedQueue } from '../../src/mailbox/bounded-queue.js';
import { sizeOf } from '../../src/mailbox/size.js';

const RUNS = { seed: 1, numRuns: 300 };
const bytesOf = (items) => items.reduce((total, item) => total + item.bytes, 0);

/** The same rules with plain arrays, and every total counted afresh. */
class NaiveQueue {
  items = [];
  line = [];
  dropped = [];

  constructor(limits) {
    this.limits = limits;
  }

  fits(item) {
    const { capacity, bytes } = this.limits;
    return (
      this.items.length === 0 || (this.items.length < capacity && bytesOf([...this.items, item]) <= bytes)
    );
  }

  push(item) {
    const { overflow } = this.limits;
    while (overflow === 'drop-oldest' && !this.fits(item)) this.dropped.push(this.items.shift());
    if (this.line.length === 0 && this.fits(item)) this.items.push(item);
    else if (overflow === 'drop-newest') this.dropped.push(item);
    else {
      if (overflow === 'wait') this.line.push(item);
      return false;
    }
    return true;
  }

  admit() {
    while (this.line.length > 0 && this.fits(this.line[0])) this.items.push(this.line.shift());
  }
}

const limitsWith = (...overflows) =>
  fc.record({
    capacity: fc.integer({ min: 1, max: 12 }),
    bytes: fc.constantFrom(Infinity, 10, 40),
    overflow: fc.constantFrom(...overflows),
  });
const stepsOf = (...kinds) =>
  fc.array(fc.tuple(fc.constantFrom(...kinds), fc.nat(14)), { maxLength: 60, size: 'max' });

test('a bounded queue admits, drops and refuses as a naive one does', () => {
  const limits = limitsWith('wait', 'drop-newest', 'drop-oldest', 'fail');
  fc.assert(
    fc.property(
      limits,
      stepsOf('push', 'push', 'push', 'push', 'take', 'takeMany', 'cancel'),
      (limits, steps) => {
        const [dropped, cancels, model] = [[], new Map(), new NaiveQueue(limits)];
        const queue = new BoundedQueue(limits, {
          sizeOf: (item) => item.bytes,
          onDrop: (item) => dropped.push(item),
        });
        for (const [id, [kind, n]] of steps.entries()) {
          if (kind === 'push') {
            const item = { id, bytes: n };
            const isIn = queue.tryPush(item);
            expect(isIn).toBe(model.push(item));
            if (!isIn && limits.overflow === 'wait')
              cancels.set(
                id,
                queue.wait(item, () => cancels.delete(id)),
              );
          } else if (kind === 'takeMany') expect(queue.takeMany(n)).toEqual(model.items.splice(0, n));
          else if (kind === 'take' && model.items.length > 0) expect(queue.take()).toBe(model.items.shift());
          else if (kind === 'cancel' && model.line.length > 0) {
            const [item] = model.line.splice(n % model.line.length, 1);
            cancels.get(item.id)();
            cancels.delete(item.id);
          }
          model.admit();
          const bytes = limits.bytes === Infinity ? 0 : bytesOf(model.items);
          const { length } = model.line;
          expect([queue.length, queue.bytes, queue.waiting, cancels.size].join()).toBe(
            [model.items.length, bytes, length, length].join(),
          );
        }
        expect([dropped, queue.dropped]).toEqual([model.dropped, model.dropped.length]);
      },
    ),
    RUNS,
  );
});

test('leases never let a queue exceed its bounds, and leave nobody waiting once they end', () => {
  fc.assert(
    fc.property(limitsWith('wait'), stepsOf('push', 'push', 'take', 'lease', 'settle'), (limits, steps) => {
      const queue = new BoundedQueue(limits, { sizeOf: (bytes) => bytes });
      const leases = [];
      let inside = 0;
      for (const [kind, n] of steps) {
        if (kind === 'push') {
          if (!queue.tryPush(n)) queue.wait(n, () => {});
          inside++;
        } else if (kind === 'lease') leases.push(queue.lease());
        else if (kind === 'take' && queue.length > 0) inside -= [queue.take()].length;
        else if (kind === 'settle' && leases.length > 0) {
          const lease = leases.shift();
          const items = new Array(Math.min(lease.count, Math.floor(lease.bytes / (n + 1)))).fill(n + 1);
          queue.settle(lease, items);
          inside += items.length;
        }
        expect(queue.length <= limits.capacity && (queue.length <= 1 || queue.bytes <= limits.bytes)).toBe(
          true,
        );
      }
      for (const lease of leases) queue.settle(lease, []);
      while (queue.length > 0) inside -= [queue.take()].length;
      expect([inside, queue.waiting, queue.bytes]).toEqual([0, 0, 0]);
    }),
    RUNS,
  );
});

test('the size of a message counts its text and its buffers, and a cycle once', () => {
  const message = {
    text: 'x'.repeat(100),
    parts: new Set([Buffer.alloc(1000)]),
    shared: new SharedArrayBuffer(500),
  };
  message.self = message;
  expect(sizeOf(message)).toBe(16 + 100 + (16 + 1000) + 16 + 8);
});
