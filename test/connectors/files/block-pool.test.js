import { expect, test } from 'vitest';
import { BlockPool, giveBack } from '../../../src/connectors/files/block-pool.js';

const block = (byte, length = 300_000) => Buffer.alloc(length, byte);

test('a buffer is used again only after its block has been parsed', () => {
  const pool = new BlockPool();
  const [first, second] = [1, 2].map((byte) => pool.lend(block(byte)).loan);
  expect(block(1).equals(first.bytes)).toBe(true);

  giveBack(structuredClone(first));
  const third = pool.lend(block(3)).loan;
  expect(third.bytes.buffer).toBe(first.bytes.buffer);
  expect([block(2).equals(second.bytes), block(3).equals(third.bytes)]).toEqual([true, true]);
});

test('a block that outgrows the free buffers arrives whole', () => {
  const pool = new BlockPool();
  giveBack(pool.lend(block(1)).loan);
  expect(block(2, 900_000).equals(pool.lend(block(2, 900_000)).loan.bytes)).toBe(true);
});
