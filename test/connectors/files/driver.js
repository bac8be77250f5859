// Drives a file source the way the engine does, but on one thread and with nothing in between.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { SOURCE } from '../../../src/core/source.js';

/** A folder that is removed after the calling test file, and a function that writes a file into it. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-files-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const write = (name, content) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  };
  /** A new folder inside it, as a function from a name to its path. */
  const subfolder = () => {
    const inner = mkdtempSync(join(folder, 'case-'));
    return (name = '') => join(inner, name);
  };
  return { folder, write, subfolder };
}

/** The lines of a block: `{ line, record }` or `{ line, text, problem }`. */
export async function entriesOf(definition, block) {
  const entries = [];
  if (!('data' in block)) return entries;
  let last = -1;
  const add = (entry, index) => {
    if (index <= last || index >= block.count) throw new Error(`index ${index} breaks the contract`);
    last = index;
    entries.push({ line: block.origin.line + index, ...entry });
  };
  await definition.parse(structuredClone(block.data, { transfer: block.transfer }), {
    emit: (record, index) => add({ record }, index),
    reject: (text, error, index) => add({ text, problem: error.message }, index),
  });
  return entries;
}

/** The blocks of one partition, each with its `entries`. */
export async function readPartition(source, partition, { blockSize = 1000, position, warn } = {}) {
  const definition = source[SOURCE];
  const blocks = [];
  const context = { position, blockSize, warn, signal: new AbortController().signal };
  for await (const block of definition.read(partition, context)) {
    blocks.push({ ...block, entries: await entriesOf(definition, block) });
  }
  return blocks;
}

export async function readBlocks(source, options) {
  const blocks = [];
  for (const partition of await source[SOURCE].partitions()) {
    blocks.push(...(await readPartition(source, partition, options)));
  }
  return blocks;
}

export async function readEntries(source, options) {
  return (await readBlocks(source, options)).flatMap((block) => block.entries);
}

/** The records of a source. A rejected line throws. */
export async function readRecords(source, options) {
  return (await readEntries(source, options)).map(({ line, record, problem }) => {
    if (problem) throw new Error(`${line}: ${problem}`);
    return record;
  });
}

/** Matches a MillraceError in `toThrow` and `rejects.toThrow`. */
export function failure(code, message) {
  return expect.objectContaining({ code, message: expect.stringMatching(message) });
}
