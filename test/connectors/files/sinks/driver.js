// Drives a sink the way a job does, but on one thread and with nothing in between.
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MillraceError } from '../../../../src/core/errors.js';
import { SINK } from '../../../../src/core/sink.js';

/** Calls `open` alone. `write` takes records, whose field `at` is their time. */
export async function openOnly(sink, { handle, delivery = 'exactly-once' } = {}) {
  const definition = sink[SINK];
  const controller = new AbortController();
  const { signal } = controller;
  const context = {
    signal,
    state: await definition.open({ handle: structuredClone(handle), delivery, signal }),
  };
  const opened = {
    write: (records) =>
      definition.write(
        records.map((record) => definition.encode(record, record?.at ?? 0)),
        context,
      ),
    prepare: async () => structuredClone(await definition.prepare(context)),
    commit: (given) => definition.commit(structuredClone(given), context),
    abort: () => definition.abort(context),
    close: () => definition.close(context),
    /** Closes it as a failed job does. */
    fail() {
      controller.abort(new MillraceError('JOB_FAILED', 'the job failed'));
      return opened.close();
    },
    async epoch(records) {
      await opened.write(records);
      const prepared = await opened.prepare();
      await opened.commit(prepared);
      return prepared;
    },
  };
  return opened;
}

/** Opens a sink, and recovers it as the contract says. */
export async function start(sink, options = {}) {
  const opened = await openOnly(sink, options);
  try {
    if (options.handle) await opened.commit(options.handle);
    await opened.abort();
  } catch (error) {
    await opened.fail();
    throw error;
  }
  return opened;
}

/** A whole job, of one array of records for each epoch. Gives the last handle. */
export async function run(sink, epochs, options = {}) {
  const opened = await start(sink, options);
  let { handle } = options;
  try {
    for (const records of epochs) handle = await opened.epoch(records);
  } finally {
    await opened.close();
  }
  return handle;
}

/** A new folder inside `parent`. `files()` gives the text of all in it, and `visible()` of what is not hidden. */
export function outputFolder(parent) {
  const folder = mkdtempSync(join(parent, 'out-'));
  const at = (name) => join(folder, name);
  const read = (names) => Object.fromEntries(names.map((name) => [name, readFileSync(at(name), 'utf8')]));
  return {
    folder,
    at,
    files: () => read(readdirSync(folder)),
    visible: () => read(readdirSync(folder).filter((name) => !name.startsWith('.'))),
  };
}
