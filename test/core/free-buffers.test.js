import { expect, test } from 'vitest';
import { freeBuffers } from '../../src/core/free-buffers.js';
import { MemoryLogs } from '../../src/state/commits/logs.js';

const BYTES = 64 * 1024;

test('a large buffer is emptied, but not one that other views may share', () => {
  const [whole, shared, small] = [new Uint8Array(BYTES), new Uint8Array(BYTES), Buffer.from('pooled')];
  freeBuffers([whole, shared.subarray(1), small]);
  expect([whole.length, shared.length, small.toString()]).toEqual([0, BYTES, 'pooled']);
});

test('a log in memory that commits no longer name is freed, unless a reader was given its chunks', () => {
  const logs = new MemoryLogs();
  const chunks = [new Uint8Array(BYTES), new Uint8Array(BYTES)];
  const refs = chunks.map((chunk) => logs.append(logs.create('state'), chunk));
  logs.keepOnly(refs);
  logs.contentOf(refs[1]);
  logs.keepOnly([]);
  expect(chunks.map(({ length }) => length)).toEqual([0, BYTES]);
});
