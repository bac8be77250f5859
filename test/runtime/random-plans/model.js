/**
 * What a random plan must give, worked out on one thread with no blocks, epochs or mailboxes.
 *
 * Each source record is a tick, and the end of input is one more. In a tick, each step turns its
 * inputs' `{ items, watermark }` into its own. An item's `path` orders it where streams merge.
 */
import { checked, expanded, fromRow, keeps, keyOf, mapped, mix, scanned } from './callbacks.js';

export function model({ records, steps, outputs, tables, tableTtls }) {
  const result = { ports: {}, late: {}, deadLetters: [] };
  const emitted = steps.map(() => []);
  const tableOf = Object.fromEntries(tables.map((index) => [index, new States(tableTtls[index])]));
  const runners = steps.map((step, index) => {
    const operator = `step${index}`;
    if (step.kind === 'window') result.late[operator] = 0;
    const skipping = (items, transform) =>
      items.flatMap((item) => {
        try {
          return transform(item);
        } catch {
          result.deadLetters.push({ operator, record: item.record });
          return [];
        }
      });
    const depth = depthOf(steps, index);
    return RUNNERS[step.kind](step, { index, depth, skipping, countLate: () => result.late[operator]++ });
  });

  for (let tick = 0; tick <= records.length; tick++) {
    const isEnd = tick === records.length;
    const items = isEnd ? [] : [{ record: records[tick], path: [], watermark: -Infinity }];
    const made = [];
    for (const [index, step] of steps.entries()) {
      const inputs = step.kind === 'from' ? [{ items }] : step.inputs.map((input) => made[input]);
      const output = { watermark: inputs[0].watermark, ...runners[index](inputs[0], inputs, isEnd) };
      const toRecord = { window: fromRow, scan: ({ value }) => value }[step.kind] ?? ((record) => record);
      made.push({
        ...output,
        items: output.items.map((item) => ({ ...item, record: toRecord(item.record) })),
      });
      emitted[index].push(...output.items.map(({ record }) => record));
      if (tableOf[index]) addToTable(tableOf[index], made[index]);
    }
  }
  for (const index of outputs) result.ports[`out${index}`] = emitted[index];
  for (const index of tables) result.ports[`table${index}`] = tableOf[index].inKeyOrder();
  return result;
}

/** The length of the paths that a step gives. */
function depthOf(steps, index) {
  const { kind, inputs } = steps[index];
  if (kind === 'window') return 3;
  const deepest = Math.max(0, ...inputs.map((input) => depthOf(steps, input)));
  return kind === 'merge' || kind === 'flatMap' ? deepest + 1 : deepest;
}

/** A state for each key, which is forgotten `ttl` after the key's last record. */
class States {
  entries = new Map();
  watermark = -Infinity;

  constructor(ttl = Infinity) {
    this.ttl = ttl;
  }

  update(key, time = 0, change) {
    const old = this.entries.get(key);
    if (old && old.seen + this.ttl <= time) old.state = undefined;
    const state = change(old?.state);
    this.entries.set(key, { state, seen: Math.max(time, this.watermark, old?.seen ?? -Infinity) });
    return state;
  }

  advance(watermark) {
    if (watermark < Infinity) this.watermark = Math.max(this.watermark, watermark);
    for (const [key, { seen }] of this.entries)
      if (seen + this.ttl <= this.watermark) this.entries.delete(key);
  }

  inKeyOrder() {
    return [...this.entries.keys()].sort().map((key) => this.entries.get(key).state);
  }
}

function addToTable(table, { items, watermark }) {
  for (const { record, time } of items) {
    const key = keyOf({ keys: 3 }, record);
    table.update(key, time, ({ n, hash } = { n: 0, hash: 0 }) => ({
      key,
      n: n + 1,
      hash: mix(hash, record.v),
    }));
  }
  table.advance(watermark);
}

const endOf = ({ size }, { time }) => (Math.floor(time / size) + 1) * size;
const compare = (a, b) => (a === b ? 0 : a === null ? -1 : b === null ? 1 : compareValues(a, b));
const compareValues = (a, b) => (typeof a !== typeof b ? (typeof a === 'number' ? -1 : 1) : a < b ? -1 : 1);

function comparePaths(a, b) {
  const at = a.findIndex((part, i) => part !== b[i]);
  return at < 0 ? 0 : compare(a[at], b[at]);
}

const eachItem =
  (transform) =>
  (step, { skipping }) =>
  ({ items }) => ({ items: skipping(items, (item) => transform(step, item)) });

const RUNNERS = {
  from: eachItem((_step, item) => [item]),
  tap: eachItem((_step, item) => [item]),
  map: eachItem((step, item) => [{ ...item, record: mapped(step, item.record) }]),
  filter: eachItem((step, item) => (keeps(step, item.record) ? [item] : [])),
  late: eachItem((step, item) => (endOf(step, item) <= item.watermark ? [item] : [])),
  flatMap: eachItem((step, item) =>
    Array.from(expanded(step, item.record), (record, n) => ({ ...item, record, path: [...item.path, n] })),
  ),

  take(step) {
    let left = step.count;
    return ({ items, watermark }) => {
      const taken = items.slice(0, left);
      left -= taken.length;
      return { items: taken, watermark: left === 0 ? Infinity : watermark };
    };
  },

  merge:
    (_step, { depth }) =>
    (_first, inputs) => {
      const items = inputs.flatMap(({ items }, input) =>
        items.map((item) => ({
          ...item,
          path: [...Array.from({ length: depth - 1 }, (_, i) => item.path[i] ?? null), input],
        })),
      );
      return {
        items: items.sort((a, b) => comparePaths(a.path, b.path)),
        watermark: Math.min(...inputs.map(({ watermark }) => watermark)),
      };
    },

  eventTime(step, { skipping }) {
    let largest = -Infinity;
    return ({ items, watermark }, _inputs, isEnd) => ({
      items: skipping(items, (item) => {
        const timed = { ...item, time: checked(step, item.record).t, watermark: largest - step.maxDelay };
        largest = Math.max(largest, timed.time);
        return [timed];
      }),
      watermark: isEnd || watermark === Infinity ? Infinity : largest - step.maxDelay,
    });
  },

  scan(step, { skipping }) {
    const states = new States(step.ttl);
    return ({ items, watermark }) => {
      const results = skipping(items, (item) => {
        const key = keyOf(step, item.record);
        const value = states.update(key, item.time, (old) =>
          scanned(step, { t: 0, v: 0, ...old }, item.record),
        );
        return [{ ...item, record: { key, value } }];
      });
      states.advance(watermark);
      return { items: results };
    };
  },

  window(step, { index, skipping, countLate }) {
    let open = [];
    return ({ items, watermark }) => {
      const accepted = skipping(items, (item) => {
        const end = endOf(step, item);
        if (end > item.watermark)
          return [{ ...checked(step, item.record), time: item.time, end, key: keyOf(step, item.record) }];
        countLate();
        return [];
      });
      open.push(...accepted);
      const panes = new Map();
      for (const each of open.filter(({ end }) => end <= watermark)) {
        const id = `${each.end} ${each.key}`;
        panes.set(id, [...(panes.get(id) ?? []), each]);
      }
      open = open.filter(({ end }) => end > watermark);
      const rows = [...panes.values()].map((pane) => rowOf(step, index, pane));
      return { items: rows.sort((a, b) => comparePaths(a.path, b.path)) };
    };
  },
};

/** A row comes after the records of its tick, and after the rows of earlier steps. */
function rowOf(step, index, pane) {
  const [{ key, end }] = pane;
  const values = pane.map(({ v }) => v);
  const record = {
    ...(step.keys ? { key } : {}),
    start: end - step.size,
    end,
    n: pane.length,
    total: values.reduce(step.isCustom ? mix : (a, b) => a + b, 0),
    all: pane.toSorted((a, b) => a.time - b.time).map(({ v }) => v),
  };
  return {
    record,
    time: end - 1,
    watermark: -Infinity,
    path: [1e9 + index, end - 1, step.keys ? key : null],
  };
}
