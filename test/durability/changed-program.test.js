import { join } from 'node:path';
import { count, max, sum, tumbling } from 'millrace';
import { toCsv, toJsonl } from 'millrace/files';
import { describe, expect, test } from 'vitest';
import { namesIn, newFolder, readJsonLines } from './fixtures/folders.js';
import { collectHere, failureOf, refusalOf, runWith, started, startHere } from './fixtures/runs.js';

const same = (n) => n;
const byAll = (stream) => stream.keyBy(() => 'all');
const totals = (stream, options) =>
  byAll(stream)
    .scan(
      () => 0,
      (total, n) => total + n,
      options,
    )
    .map(({ value }) => value);

/** A program that `portsOf` makes from the port `input`. */
const program = (portsOf) => (flow) => {
  const input = flow.input();
  return { input, ...portsOf(input) };
};

async function stateDirOf(portsOf, records = [1, 2]) {
  const stateDir = newFolder();
  await runWith(program(portsOf), records, { stateDir });
  return stateDir;
}

async function expectMismatch(portsOf, options, pattern) {
  const error = await refusalOf(program(portsOf), options);
  expect(error).toMatchObject({ code: 'STATE_MISMATCH', message: expect.stringMatching(pattern) });
  return error;
}

describe('state with a name', () => {
  const name = 'totals';
  const original = (input) => ({ out: totals(input, { name }) });

  test('is restored into any plan that has that name, beside new state that starts empty', async () => {
    const stateDir = await stateDirOf(original);
    const changed = (input) => ({
      fresh: totals(input),
      renamed: totals(input.filter(same).map(same), { name }),
    });
    expect(await runWith(program(changed), [4], { stateDir })).toEqual({ fresh: [4], renamed: [7] });
  });

  test('follows its name when two operators change places', async () => {
    const both = (first, second) => (input) => ({
      small: totals(input, { name: first }),
      large: totals(
        input.map((n) => 100 * n),
        { name: second },
      ),
    });
    const stateDir = await stateDirOf(both('x', 'y'));
    expect(await runWith(program(both('y', 'x')), [0], { stateDir })).toEqual({ small: [300], large: [3] });
  });

  test.each([
    ['is gone', (input) => ({ out: input.map(same) }), /"totals": no operator has that name/],
    ['has another name', (input) => ({ out: totals(input, { name: 'sums' }) }), /"totals": no operator/],
    [
      'is of another kind',
      (input) => ({ out: byAll(input).aggregate({ n: count() }, { name }) }),
      /"totals": its kind has changed from scan to aggregate/,
    ],
  ])('is refused if its operator %s, and the old program still runs', async (_, changed, pattern) => {
    const stateDir = await stateDirOf(original);
    expect((await expectMismatch(changed, { stateDir }, pattern)).operator).toBe(name);
    expect(await runWith(program(original), [4], { stateDir })).toEqual({ out: [7] });
  });

  const windowed =
    ({ size = 10, aggregators = { n: count(), total: sum(same) }, split = byAll }) =>
    (input) => ({
      out: split(input.eventTime(same)).window(tumbling(size)).aggregate(aggregators, { name }),
    });

  test.each([
    ['a longer window', { size: 20 }, /window changed from .*10ms.* to .*20ms/],
    ['no key', { split: same }, /window changed from keyed/],
    ['one more aggregator', { aggregators: { n: count(), total: sum(same), top: max(same) } }, /aggregators/],
    ['another aggregator', { aggregators: { n: count(), total: max(same) } }, /total: sum.* to .*total: max/],
    ['its aggregators in another order', { aggregators: { total: sum(same), n: count() } }, /aggregators/],
  ])('is refused by a window with %s', async (_, change, pattern) => {
    await expectMismatch(windowed(change), { stateDir: await stateDirOf(windowed({})) }, pattern);
  });

  test('keeps its open windows and its watermark when a step is added', async () => {
    const stateDir = await stateDirOf(windowed({}), [1, 12]);
    const changed = program((input) => windowed({})(input.map(same)));
    const { out } = await runWith(changed, [2, 13], { stateDir, windows: 'emit' });
    expect(out).toEqual([{ key: 'all', start: 10, end: 20, n: 2, total: 25 }]);
  });

  test('fills a view that the old program did not return', async () => {
    const table = (input) => byAll(input).aggregate({ n: count() }, { name });
    const stateDir = await stateDirOf((input) => ({ old: table(input) }));
    const changed = program((input) => ({ renamed: table(input) }));
    expect(await runWith(changed, [], { stateDir })).toEqual({ renamed: [{ key: 'all', n: 2 }] });
  });
});

describe('state with no name', () => {
  const original = (input) => ({ out: totals(input), echo: input.map(same) });

  test('is restored when only options, callbacks and the order of ports have changed', async () => {
    const stateDir = await stateDirOf(original);
    const changed = (input) => {
      const out = totals(input, { parallelism: 1, onError: 'skip', mailbox: { capacity: 1 } });
      return { echo: input.map((n) => -n), out };
    };
    expect(await runWith(program(changed), [4], { stateDir })).toEqual({ out: [7], echo: [-4] });
  });

  test('is refused by another plan, and the cure that the message gives works', async () => {
    const stateDir = await stateDirOf(original);
    await expectMismatch(
      (input) => ({ out: totals(input.map(same)) }),
      { stateDir },
      /"scan".*\{ name: 'scan' \}/,
    );
    const name = 'totals';
    await runWith(
      program((input) => ({ out: totals(input, { name }), echo: input.map(same) })),
      [],
      { stateDir },
    );
    const changed = program((input) => ({ out: totals(input.map(same), { name }) }));
    expect(await runWith(changed, [4], { stateDir })).toEqual({ out: [7] });
  });

  test('is no obstacle if the operator never had any', async () => {
    const stateDir = await stateDirOf(original, []);
    expect(
      await runWith(
        program((input) => ({ out: input.map(same) })),
        [4],
        { stateDir },
      ),
    ).toEqual({ out: [4] });
  });

  test('is no obstacle if all its windows have closed', async () => {
    const stateDir = newFolder();
    const rows = (input) => ({ out: byAll(input).window(tumbling(10)).aggregate({ n: count() }) });
    await runWith(program(rows), [1], { stateDir, windows: 'emit' });
    expect(
      await runWith(
        program((input) => rows(input.map(same))),
        [],
        { stateDir },
      ),
    ).toEqual({ out: [] });
  });
});

describe('sources, sinks and outputs', () => {
  test('a lone source and a lone sink go on in a changed plan without names', async () => {
    const [stateDir, path] = [newFolder(), join(newFolder(), 'out.jsonl')];
    await collectHere((flow) => flow.from([1, 2]).to(toJsonl(path)), { stateDir });
    await collectHere(
      (flow) =>
        flow
          .from([1, 2, 3])
          .map((n) => -n)
          .to(toJsonl(path)),
      { stateDir },
    );
    expect(readJsonLines(path)).toEqual([1, 2, -3]);
  });

  test('two sources without names are refused by a changed plan, and with names they go on', async () => {
    const two = (a, b, isNamed, last) => (flow) => {
      const from = (records, name) => flow.from(records, isNamed ? { name } : {});
      return { out: from(a, 'a').merge(from(b, 'b')).through(last) };
    };
    const stateDir = newFolder();
    const mapped = (stream) => stream.map(same);
    await collectHere(two([1], [10, 20], false, same), { stateDir });
    expect(await refusalOf(two([1], [10, 20], false, mapped), { stateDir })).toMatchObject({
      code: 'STATE_MISMATCH',
    });
    await collectHere(two([1], [10, 20], true, same), { stateDir });
    expect(await collectHere(two([1, 2], [10, 20], true, mapped), { stateDir })).toEqual({ out: [2] });
  });

  test('a new source starts at its beginning, and does not take the watermark of one that was dropped', async () => {
    const stateDir = newFolder();
    const build = (name, times) => (flow) => ({
      late: flow.from(times, { name }).eventTime(same).window(tumbling(10)).late(),
    });
    await collectHere(build('old', [500]), { stateDir });
    expect(await collectHere(build('new', [1, 30, 2]), { stateDir, dropState: ['old'] })).toEqual({
      late: [2],
    });
  });

  test('an input that is renamed keeps its watermark', async () => {
    const stateDir = newFolder();
    const lateAt = (name) => (flow) => {
      const input = flow.input();
      return { [name]: input, late: input.eventTime(same).window(tumbling(10)).late() };
    };
    const old = await started(lateAt('old'), { stateDir });
    await old.inputs.old.send(25);
    await old.stop();
    expect(await runWith(lateAt('input'), [2], { stateDir })).toEqual({ late: [2] });
  });

  test('a sink of another kind is refused', async () => {
    const path = join(newFolder(), 'out');
    const to = (sink) => (input) => input.map((n) => ({ n })).to(sink);
    await expectMismatch(
      to(toCsv(path)),
      { stateDir: await stateDirOf(to(toJsonl(path))) },
      /toJsonl.*toCsv/,
    );
  });

  test('an output may go once it has been read, and not before', async () => {
    const stateDir = newFolder();
    const [before, after] = [(input) => ({ old: input.map(same) }), (input) => ({ out: input.map(same) })];
    const job = await started(program(before), { stateDir });
    await job.inputs.input.send(1);
    await job.stop();
    await expectMismatch(after, { stateDir }, /old.*unread records/);
    expect(await runWith(program(before), [], { stateDir })).toEqual({ old: [1] });
    expect(await runWith(program(after), [2], { stateDir })).toEqual({ out: [2] });
    expect(namesIn(stateDir, /\.read$/)).toHaveLength(1);
  });
});

describe('dropState', () => {
  const named =
    (...names) =>
    (input) =>
      Object.fromEntries(names.map((name) => [name, totals(input, { name })]));

  test('as the message spells it discards just that state, and its files, for good', async () => {
    const stateDir = await stateDirOf(named('a', 'b', 'c'));
    const logs = namesIn(stateDir, /^state-/);
    const { message } = await expectMismatch(named('b'), { stateDir }, /"a".*\n.*"c"/);
    const dropState = JSON.parse(/dropState: (\[.*\])/.exec(message)[1]);
    await expectMismatch(named('b'), { stateDir, dropState: ['a'] }, /dropState: \[.*"c"\]/);

    expect(await runWith(program(named('b')), [], { stateDir, dropState })).toEqual({ b: [] });
    expect(namesIn(stateDir, /^state-/)).toHaveLength(logs.length / 3);
    expect(await runWith(program(named('a', 'b')), [4], { stateDir })).toEqual({ a: [4], b: [7] });
  });

  test('gives a message that can be followed when some names are there already', async () => {
    const stateDir = await stateDirOf(named('a', 'b', 'c'));
    const { message } = await expectMismatch(named('b'), { stateDir, dropState: ['a'] }, /"c"/);
    const dropState = JSON.parse(/dropState: (\[.*\])/.exec(message)[1]);
    expect(await runWith(program(named('b')), [4], { stateDir, dropState })).toEqual({ b: [7] });
  });

  test('leaves state that fits, so it can stay in the options', async () => {
    const stateDir = await stateDirOf(named('a'));
    expect(await runWith(program(named('a')), [4], { stateDir, dropState: ['a', 'unknown'] })).toEqual({
      a: [7],
    });
  });

  test('discards nothing if the start fails for another reason', async () => {
    const stateDir = await stateDirOf(named('a'));
    const broken = program((input) => input.to(toJsonl(newFolder())));
    expect(await refusalOf(broken, { stateDir, dropState: ['a'] })).toMatchObject({ code: 'FILE_EXISTS' });
  });

  test('must be an array of names', async () => {
    const error = await failureOf(startHere(program(named('a')), { dropState: 'a' }));
    expect(error).toMatchObject({ code: 'INVALID_OPTION', message: expect.stringContaining('dropState') });
  });
});
