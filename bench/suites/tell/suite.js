import assert from 'node:assert/strict';
import { atLeast, ratio } from '../../harness/targets.js';

const amountOf = (index) => 1 + (index % 1000);

const recordOf = (index) => ({
  id: index,
  time: 1_735_689_600_000 + index,
  key: `user-${index % 1000}`,
  amount: amountOf(index),
  type: 'purchase',
  page: '/checkout/confirmation',
});

export const contests = [
  contest('number', { method: 'addNumber', messageOf: amountOf }),
  contest('record', { method: 'addRecord', messageOf: recordOf }),
];

function contest(name, messages) {
  return {
    name,
    title: `awaited messages, each one ${name}, from the calling thread to a counter on a worker`,
    contestants: {
      millrace: (lines) => timed('./millrace.js', { ...messages, count: lines }),
      // Rates are compared. As many round trips as there are lines would take a minute.
      comlink: (lines) => timed('./comlink.js', { ...messages, count: Math.ceil(lines / 40) }),
    },
    baseline: 'comlink',
    targets: [atLeast(20, ratio('millrace', 'comlink'))],
  };
}

async function timed(file, { method, messageOf, count }) {
  const { startCounter } = await import(file);
  const startedAt = performance.now();
  const counter = await startCounter();
  for (let index = 0; index < count; index++) await counter.send(method, messageOf(index));
  const total = await counter.total();
  const ms = performance.now() - startedAt;
  await counter.stop();

  let expected = 0;
  for (let index = 0; index < count; index++) expected += amountOf(index);
  assert.equal(total, expected);
  return { figures: { 'thousand messages/s': count / ms } };
}
