import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { actor, createSystem } from 'millrace/actors';
import { describe, expect, test } from 'vitest';
import { range, useStage } from './fixtures/stage.js';

const node = (path, ...args) =>
  promisify(execFile)(process.execPath, [fileURLToPath(new URL(path, import.meta.url)), ...args], {
    timeout: 50_000,
  });

describe.each([0, 2])('on %i threads', (threads) => {
  const stage = useStage(threads, { systemForEachTest: true });

  test('stopping the system stops its trees in reverse, and then refuses everything', async () => {
    const ref = await stage.spawn('a');
    await stage.spawn('b', { tree: await stage.supervise() });
    await Promise.all([stage.system.stop(), stage.system[Symbol.asyncDispose]()]);
    expect(stage.lines('stop')).toEqual(['stop b', 'stop a']);
    for (const call of [
      () => ref.tell('life'),
      () => ref.ask('life'),
      () => stage.spawn('c'),
      stage.supervise,
    ]) {
      await expect(call()).rejects.toMatchObject({ code: 'ACTOR_STOPPED' });
    }
  });

  test('every message that is under way at a stop is either handled or a dead letter', async () => {
    const ref = await stage.spawn('a', { mailbox: { capacity: 4 } });
    const tells = range(300).map((i) => ref.tell('note', i));
    await tells[10];
    await Promise.all([stage.system.stop(), ...tells]);
    const dead = stage.events['dead-letter'].map(({ message }) => message).sort((a, b) => a - b);
    expect(dead).toEqual(range(300).slice(stage.lines('note').length));
  });
});

describe.each(['0', '1'])('a one-file script on %s threads', (threads) => {
  test('exits by itself after stop, and warns once of dead letters that nobody listens to', async () => {
    const { stdout, stderr } = await node('./fixtures/script.js', threads, 'clean');
    expect(stdout).toBe('hello\ncleaned up\n');
    expect(stderr.match(/\[DROPPED\].*actor "ticker" never handled "echo"/g)).toHaveLength(1);
  });

  test('exits by itself after a stop that ran out of time, and names who was cut off', async () => {
    const { stderr } = await node('./fixtures/script.js', threads, 'stuck');
    expect(stderr).toContain('stop() ran out of time, and cut off ticker');
  });
});

test('a definition and a system refuse what they do not know', async () => {
  expect(() => actor(import.meta.url, { on: {}, start() {} })).toThrow('unknown option "start"');
  expect(() => actor(import.meta.url, { on: { add: 1 } })).toThrow('on.add must be a function, got 1');
  expect(() => actor('actors.js', { on: {} })).toThrow('must be import.meta.url or __filename');
  await expect(createSystem({ workers: 2 })).rejects.toThrow('unknown option "workers"');
  await expect(createSystem({ threads: -1 })).rejects.toThrow('threads must be a whole number from 0 to 256');
});

test.each([
  ['ping-pong', 'The rally ended after 1000 hits'],
  ['supervisor', 'parser restarts'],
])('the example %s runs and exits', async (name, text) => {
  expect(await node(`../../examples/${name}.js`)).toEqual({
    stdout: expect.stringContaining(text),
    stderr: '',
  });
});
