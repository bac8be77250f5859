import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Fifo } from '../../src/core/fifo.js';
import { MinHeap } from '../../src/core/min-heap.js';

/** A number is pushed, and `null` takes one out. */
const steps = fc.array(fc.option(fc.nat(20), { freq: 3 }), { maxLength: 100, size: 'max' });
const RUNS = { seed: 1, numRuns: 100 };

test('a fifo gives its items as an array would, while its ring wraps and grows', () => {
  fc.assert(
    fc.property(steps, (items) => {
      const [fifo, model] = [new Fifo(), []];
      for (const item of items) {
        if (item === null) expect(fifo.shift()).toBe(model.shift());
        else for (const queue of [fifo, model]) queue.push(item);
      }
      expect([fifo.peek(), fifo.drain(3), fifo.drain()]).toEqual([
        model[0],
        model.slice(0, 3),
        model.slice(3),
      ]);
    }),
    RUNS,
  );
});

test('a heap gives its least item first', () => {
  fc.assert(
    fc.property(steps, (items) => {
      const [heap, model] = [new MinHeap((a, b) => a < b), []];
      for (const item of [...items, null]) {
        if (item === null) expect(heap.pop()).toBe(model.sort((a, b) => a - b).shift());
        else for (const queue of [heap, model]) queue.push(item);
      }
    }),
    RUNS,
  );
});
