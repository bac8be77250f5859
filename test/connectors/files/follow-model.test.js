import {
  appendFileSync,
  copyFileSync,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csv, lines } from '../../../src/entry/files.js';
import { scratchFolder } from './driver.js';
import { follow } from './follower.js';

const { subfolder } = scratchFolder();

/** A program that logs numbered records, and logrotate. The model is the list of records written. */
class Log {
  records = [];
  /** How many of them a reader can know to be whole. */
  whole = 0;
  unwritten = Buffer.alloc(0);
  rotations = 0;

  constructor(at, format) {
    Object.assign(this, { at, format, path: at('app.log') });
    this.create();
  }

  create() {
    writeFileSync(this.path, '');
    this.start = this.format.header;
  }

  /** Writes one record, but for its last `heldBack` bytes and then its line break. */
  write({ padding, lineBreak, heldBack }) {
    this.flush();
    const { text, record } = this.format.make(`${this.records.length}é${'.'.repeat(padding)}`);
    const bytes = Buffer.from(this.start + text + lineBreak);
    const cut = heldBack === 0 ? bytes.length : Math.max(0, bytes.length - lineBreak.length - heldBack + 1);
    appendFileSync(this.path, bytes.subarray(0, cut));
    this.unwritten = bytes.subarray(cut);
    this.records.push(record);
    this.start = '';
    if (heldBack === 0) this.whole = this.records.length;
  }

  flush() {
    appendFileSync(this.path, this.unwritten);
    this.unwritten = Buffer.alloc(0);
    this.whole = this.records.length;
  }

  rotate({ byCopy, packs }) {
    this.flush();
    const old = (n, suffix = '') => this.at(`app.log.${n}${suffix}`);
    for (let n = this.rotations++; n > 0; n--) {
      for (const suffix of ['', '.gz'])
        if (existsSync(old(n, suffix))) renameSync(old(n, suffix), old(n + 1, suffix));
    }
    (byCopy ? copyFileSync : renameSync)(this.path, old(1));
    this.create();
    if (packs && existsSync(old(2))) {
      writeFileSync(old(2, '.gz'), gzipSync(readFileSync(old(2))));
      rmSync(old(2));
    }
  }
}

const writing = fc.record({
  kind: fc.constant('write'),
  padding: fc.constantFrom(0, 0, 3, 700),
  lineBreak: fc.constantFrom('\n', '\r\n', '\r'),
  heldBack: fc.constantFrom(0, 0, 1, 2, 3, 6),
});
const step = fc.oneof(
  { weight: 4, arbitrary: writing },
  {
    weight: 2,
    arbitrary: fc.record({ kind: fc.constant('rotate'), byCopy: fc.boolean(), packs: fc.boolean() }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('read'), blocks: fc.integer({ min: 1, max: 4 }) }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('restart'), uncommitted: fc.nat(2) }) },
);

test.each([
  ['lines', lines, { keepBlank: true }, { header: '', make: (id) => ({ text: id, record: id }) }],
  [
    'csv',
    csv,
    {},
    { header: '\uFEFFid,note\n', make: (id) => ({ text: `${id},"\n"`, record: { id, note: '\n' } }) },
  ],
])('%s gives every record once through appends, rotations and restarts', async (_, make, options, format) => {
  const steps = fc.array(step, { maxLength: 30, size: 'max' });
  const property = fc.asyncProperty(steps, fc.integer({ min: 1, max: 3 }), async (steps, blockSize) => {
    const log = new Log(subfolder(), format);
    const source = make(log.path, { ...options, follow: true, rotationGrace: 0 });
    let follower = await follow(source, { blockSize });
    const blocks = [];
    const read = () => blocks.flatMap((block) => block.records);
    const readBlocks = async (count) => {
      for (let n = 0; n < count && read().length < log.whole; n++) {
        blocks.push({ records: await follower.block(), position: follower.position });
      }
    };
    const plainLine = { padding: 0, lineBreak: '\n', heldBack: 0 };

    log.write(plainLine);
    await readBlocks(1);
    for (const { kind, ...step } of steps) {
      if (kind === 'read') await readBlocks(step.blocks);
      else if (kind !== 'restart') log[kind](step);
      else {
        await follower.stop();
        blocks.length = Math.max(1, blocks.length - step.uncommitted);
        follower = await follow(source, { blockSize, position: blocks.at(-1).position });
      }
    }
    log.write(plainLine);
    await readBlocks(Infinity);
    await follower.stop();
    expect(read()).toEqual(log.records);
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: 60,
    timeout: 5000,
    endOnFailure: true,
  });
});
