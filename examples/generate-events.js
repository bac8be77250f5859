import { closeSync, openSync, writeFileSync } from 'node:fs';

const FIRST_TIME = Date.UTC(2025, 0, 1);
const LINES_PER_MS = 10;
const MAX_DELAY_MS = 500;
const LINES_PER_WRITE = 1000;
const TYPES = ['purchase', 'refund', 'renewal'];
const PAGES = [
  '/catalog/garden/watering',
  '/catalog/kitchen/knives',
  '/catalog/books/history',
  '/account/subscriptions',
  '/checkout/confirmation',
];

/**
 * Writes the main job's input: JSON lines of about 120 bytes, ten to a millisecond and up to 500 ms out
 * of order, with `keys` equally likely keys. One line in each ten has the type "test". The same
 * arguments always give the same file, which is complete when the call returns.
 *
 * @example
 * writeEvents('events.jsonl', { lines: 2_000_000, keys: 1000 });
 * // {"id":7,"time":1735689600123,"key":"user-000123","amount":42,"type":"refund","page":"/account/…"}
 */
export function writeEvents(path, { lines, keys }) {
  const below = seededIntegers();
  const file = openSync(path, 'w');
  try {
    let text = '';
    let testId = 0;
    for (let id = 0; id < lines; id++) {
      if (id % LINES_PER_MS === 0) testId = id + below(LINES_PER_MS);
      const time = FIRST_TIME + Math.floor(id / LINES_PER_MS) + below(MAX_DELAY_MS + 1);
      const key = `user-${String(below(keys)).padStart(6, '0')}`;
      const amount = 1 + below(1000);
      const type = id === testId ? 'test' : TYPES[below(TYPES.length)];
      const page = PAGES[below(PAGES.length)];
      text += `{"id":${id},"time":${time},"key":"${key}","amount":${amount},"type":"${type}","page":"${page}"}\n`;
      if ((id + 1) % LINES_PER_WRITE === 0) {
        writeFileSync(file, text);
        text = '';
      }
    }
    writeFileSync(file, text);
  } finally {
    closeSync(file);
  }
}

/** Gives a function that draws an integer in `[0, limit)`, from a 32-bit xorshift with a fixed seed. */
function seededIntegers() {
  let state = 0x2545f491;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
}
