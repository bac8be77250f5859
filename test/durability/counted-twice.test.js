/** Changes between runs that could make a record count twice, or not at all. Each is refused, harmless or told of. */
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { count, sink, source, sum } from 'millrace';
import { jsonl, toJsonl } from 'millrace/files';
import { expect, onTestFinished, test, vi } from 'vitest';
import { namesIn, newFolder } from './fixtures/folders.js';
import { collectHere, nextEvent, refusalOf, startHere } from './fixtures/runs.js';

const totalOf = (stream, more) => ({
  total: stream.keyBy(() => null).aggregate({ sum: sum((n) => n), ...more }, { name: 'total' }),
});

function setUp(files = {}) {
  const folder = newFolder();
  const at = (name) => join(folder, name);
  for (const [name, text] of Object.entries(files)) writeFileSync(at(name), text);
  // These come before `start()` has given a job to listen to.
  const warnings = [];
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation((message) => warnings.push(message));
  onTestFinished(() => spy.mockRestore());
  const stateDir = at('state');
  const sumAfter = async (builder, options) =>
    (await collectHere(builder, { stateDir, ...options })).total[0]?.sum;
  return { at, stateDir, warnings, sumAfter };
}

test.each([{}, { consecutive: true }])(
  'a followed glob does not read its rotated files again (%j)',
  async (options) => {
    const { at, stateDir } = setUp({ 'app.log': '1\n' });
    const following = (flow) =>
      totalOf(flow.from(jsonl(at('app.log*'), { follow: true, rotationGrace: 0, ...options })));
    const reach = async (job, total) => {
      while (((await job.views.total.get(null))?.sum ?? 0) < total) await nextEvent(job, 'commit');
      return (await job.views.total.get(null)).sum;
    };
    const rotate = (names, text) => {
      for (const [from, to] of names) renameSync(at(from), at(to));
      writeFileSync(at('app.log'), text);
    };
    const first = await startHere(following, { stateDir });
    await reach(first, 1);
    rotate([['app.log', 'app.log.1']], '10\n');
    await reach(first, 11);
    await first.stop();
    rotate(
      [
        ['app.log.1', 'app.log.2'],
        ['app.log', 'app.log.1'],
      ],
      '100\n',
    );
    const second = await startHere(following, { stateDir });
    await reach(second, 111);
    await second.stop();
    expect(await reach(second, 111)).toBe(111);
  },
);

test('a followed glob says so if it matches old logs, which it does not read', async () => {
  const { at, warnings } = setUp({ 'app.log': '1\n', 'app.log.1': '2\n' });
  const { out } = await collectHere((flow) => ({
    out: flow.from(jsonl(at('app.log*'), { follow: true })).take(1),
  }));
  expect([out, warnings]).toEqual([[1], [expect.stringMatching(/app\.log\.1" are not read/)]]);
});

test('two unnamed sources that change places are refused', async () => {
  const { at, stateDir, sumAfter } = setUp({ a: '1\n', b: '10\n' });
  const reading = (x, y) => (flow) => totalOf(flow.from(jsonl(at(x))).merge(flow.from(jsonl(at(y)))));
  expect(await sumAfter(reading('a', 'b'))).toBe(11);
  expect((await refusalOf(reading('b', 'a'), { stateDir })).message).toMatch(/changed places/);
  expect(await sumAfter(reading('a', 'b'))).toBe(11);
});

test('a second source is refused with a cure that keeps the position of the first', async () => {
  const { at, stateDir, sumAfter } = setUp({ a: '1\n', b: '10\n' });
  await sumAfter((flow) => totalOf(flow.from(jsonl(at('a')))));
  const both = (options) => (flow) =>
    totalOf(flow.from(jsonl(at('b'))).merge(flow.from(jsonl(at('a')), options)));
  expect((await refusalOf(both(), { stateDir })).message).toMatch(/\{ name: 'jsonl' \}.*counts twice/s);
  expect(await sumAfter(both({ name: 'jsonl' }))).toBe(11);
});

test('a source whose partitions are all new, and a file that is taken for another, are warned of', async () => {
  const { at, warnings, sumAfter } = setUp({ 'jan.jsonl': '500\n' });
  const numbers = (to) =>
    source({
      partitions: [{ to }],
      read: (_, { position }) => (position ? [] : [{ records: [to], position: 1 }]),
    });
  const reading = (to) => (flow) => totalOf(flow.from(numbers(to)).merge(flow.from(jsonl(at('*.jsonl')))));
  await sumAfter(reading(1));
  renameSync(at('jan.jsonl'), at('feb.jsonl'));
  expect(await sumAfter(reading(2))).toBe(503);
  expect(warnings).toEqual([
    expect.stringMatching(/none of the partitions/),
    expect.stringMatching(/feb\.jsonl" starts with/),
  ]);
});

test('each drop that dropState allows is a warning', async () => {
  const { warnings, sumAfter } = setUp();
  const options = { dropState: ['total'] };
  for (const _ of [1, 2]) await sumAfter((flow) => totalOf(flow.from([1])), options);
  expect(warnings).toEqual([]);
  expect(await sumAfter((flow) => totalOf(flow.from([1, 5]), { n: count() }), options)).toBe(5);
  expect(warnings).toEqual([expect.stringMatching(/"total".* is discarded/)]);
});

test('a sink begins another file under a new name, as its error says, and other state is kept', async () => {
  const { at, stateDir, sumAfter } = setUp();
  const writing = (records, file, options) => (flow) => {
    const numbers = flow.from(records);
    numbers.to(toJsonl(at(file)), options);
    return totalOf(numbers);
  };
  await sumAfter(writing([1], 'old'));
  rmSync(at('old'));
  expect((await refusalOf(writing([1, 2], 'new'), { stateDir })).message).toMatch(/another name.*dropState/);
  expect(await sumAfter(writing([1, 2], 'new', { name: 'v2' }), { dropState: ['toJsonl'] })).toBe(3);
  expect(readFileSync(at('new'), 'utf8')).toBe('2\n');
});

test("a sink's rolled files in the stateDir are not taken for old logs", async () => {
  const { stateDir } = setUp();
  const writing = (flow) =>
    flow.from([1, 2]).to(toJsonl(join(stateDir, 'output.log'), { roll: { bytes: 2 } }));
  for (const _ of [1, 2]) await collectHere(writing, { stateDir });
  expect(namesIn(stateDir, /^output/)).toHaveLength(2);
});

test('a transactional sink that could not discard what a restart writes again is refused', () => {
  expect(() => sink({ write() {}, prepare() {}, commit() {} })).toThrow(
    /needs all of prepare, commit and abort/,
  );
});
