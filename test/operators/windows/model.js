/** What each window should give, worked out from lists of records, with no thought for speed. */

/** Gives each record of one partition its watermark. */
export function stamped(records, maxDelay) {
  let largest = -Infinity;
  return records.map((record) => {
    const watermark = largest - maxDelay;
    largest = Math.max(largest, record.time);
    return { ...record, watermark, after: largest - maxDelay };
  });
}

/** The `[start, end]` of every fixed window that holds `time`. */
export function spansOf({ size, slide = size, offset = 0 }, time) {
  const spans = [];
  for (let start = Math.floor(time) - size; start <= time; start++)
    if ((start - offset) % slide === 0 && start + size > time) spans.push([start, start + size]);
  return spans;
}

export function isLate({ window, lateness }, { time, watermark }) {
  if (window.kind === 'session' || window.kind === 'trailing') return time + lateness < watermark;
  if (window.size === undefined || window.kind === 'countWindow') return false;
  const spans = spansOf(window, time);
  return spans.length > 0 && spans.every(([, end]) => end + lateness <= watermark);
}

/** The results of the aggregators in trial.js. */
export function resultsOf(records) {
  const arrived = records.toSorted((a, b) => a.id - b.id);
  const ids = arrived.toSorted((a, b) => a.time - b.time).map(({ id }) => id);
  const scores = records.map(({ score }) => score);
  return {
    n: records.length,
    total: scores.reduce((a, b) => a + b, 0),
    first: ids[0],
    last: ids.at(-1),
    ids,
    best: arrived
      .toSorted((a, b) => b.score - a.score)
      .slice(0, 2)
      .map(({ id }) => id),
    kinds: new Set(scores).size,
    bag: ids.toSorted((a, b) => a - b),
  };
}

const byKey = (a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0);

export function trailingRows({ window: { size } }, records) {
  return records
    .toSorted((a, b) => a.time - b.time || byKey(a, b))
    .map(({ key, time }) => ({
      key,
      start: time - size,
      end: time,
      ...resultsOf(
        records.filter((each) => each.key === key && each.time > time - size && each.time <= time),
      ),
    }));
}

export function countRows({ window: { size, slide } }, records) {
  const rows = [];
  const lists = new Map();
  const emit = (key, end) => {
    const members = lists.get(key).slice(Math.max(0, end - size));
    if (members.length > 0) rows.push({ key, ...resultsOf(members) });
  };
  for (const record of records) {
    const list = [...(lists.get(record.key) ?? []), record];
    lists.set(record.key, list);
    if (list.length % slide === 0) emit(record.key, list.length);
  }
  for (const key of [...lists.keys()].sort()) {
    const { length } = lists.get(key);
    if (length % slide > 0) emit(key, Math.ceil(length / slide) * slide);
  }
  return rows;
}

/** Tumbling, hopping, session and global windows. `records` include the late ones, and each has its `clock`. */
export function panedRows(spec, records, onFire) {
  const { window, lateness, trigger, mode } = spec;
  const rows = [];
  let open = [];

  function fire(each, timing) {
    const { key, start, end, members } = each;
    onFire?.(each);
    const row = { key, ...(end < Infinity && { start, end }), ...resultsOf(members) };
    if (trigger) row.pane = { timing, index: each.index++, retract: false };
    rows.push(...each.shown.map((old) => ({ ...old, pane: { ...old.pane, retract: true } })), row);
    Object.assign(each, { pending: 0, dueAt: Infinity, shown: mode === 'retracting' ? [row] : [] });
    if (mode === 'discarding') each.members = [];
  }

  function add(record, [from, to], watermark) {
    const { key, clock } = record;
    const isPart = (each) =>
      window.kind === 'session' ? each.start < to && from < each.end : each.end === to;
    const parts = open.filter((each) => each.key === key && isPart(each)).sort((a, b) => a.end - b.end);
    const start = Math.min(from, ...parts.map((part) => part.start));
    const end = Math.max(to, ...parts.map((part) => part.end));
    const isPast = end <= watermark;
    const { count, delay = Infinity } = trigger?.every ?? trigger?.[isPast ? 'late' : 'early'] ?? {};
    const merged = {
      key,
      start,
      end,
      isPast,
      members: [...parts.flatMap((part) => part.members), record],
      shown: parts.flatMap((part) => part.shown),
      pending: parts.reduce((sum, part) => sum + part.pending, 1),
      dueAt: Math.min(clock + delay, ...parts.map((part) => part.dueAt)),
      index: parts.find((part) => part.start === start && part.end === end)?.index ?? 0,
    };
    open = [...open.filter((each) => !parts.includes(each)), merged];
    if (merged.pending >= count) fire(merged, isPast ? 'late' : 'early');
  }

  function advance(watermark) {
    const events = open.flatMap((each) => [
      ...(trigger && !each.isPast ? [{ ...each, each, at: each.end, closes: false }] : []),
      { ...each, each, at: each.end + lateness, closes: true },
    ]);
    events.sort((a, b) => a.at - b.at || byKey(a, b) || a.end - b.end);
    for (const { each, closes } of events.filter(({ at }) => at <= watermark)) {
      each.isPast = true;
      if (closes) open = open.filter((other) => other !== each);
      if (each.pending > 0 || !(closes || trigger.every?.count)) fire(each, closes ? 'late' : 'on-time');
    }
  }

  let watermark = -Infinity;
  for (const record of records) {
    const due = open.filter(({ dueAt }) => dueAt <= record.clock);
    for (const each of due.sort((a, b) => a.dueAt - b.dueAt || byKey(a, b) || a.end - b.end))
      fire(each, each.isPast ? 'late' : 'early');
    const { time } = record;
    if (window.kind === 'globalWindow') add(record, [-Infinity, Infinity], watermark);
    else if (window.kind !== 'session') {
      for (const span of spansOf(window, time))
        if (span[1] + lateness > record.watermark) add(record, span, watermark);
    } else if (!isLate(spec, record)) add(record, [time, time + window.gap], watermark);
    watermark = record.after;
    advance(watermark);
  }
  advance(Infinity);
  return rows;
}

export function rowsOf(spec, records) {
  if (spec.window.kind === 'countWindow') return countRows(spec, records);
  if (spec.window.kind !== 'trailing') return panedRows(spec, records);
  return trailingRows(
    spec,
    records.filter((record) => !isLate(spec, record)),
  );
}

/** The pairs of a join. Each record has a `side`. */
export function pairsOf(spec, records) {
  const pairs = [];
  panedRows(spec, records, ({ start, end, members }) => {
    const inOrder = members.toSorted((a, b) => a.time - b.time || a.id - b.id);
    const [lefts, rights] = [0, 1].map((side) => inOrder.filter((each) => each.side === side));
    if (lefts.length === 0 && ['right', 'full'].includes(spec.type)) lefts.push(undefined);
    if (rights.length === 0 && ['left', 'full'].includes(spec.type)) rights.push(undefined);
    for (const left of lefts) for (const right of rights) pairs.push([left?.id, right?.id, start, end]);
  });
  return pairs;
}
