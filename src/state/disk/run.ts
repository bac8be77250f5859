/**
 * A run is a list of records, sorted by address, that is written once:
 *
 *     record:  flags (1 byte) | length of address (4) | length of values (4) | address | values
 *
 * It lies in lmdb in blocks of about a page, each under the key
 *
 *     number of the run | the block's last address, cut short | number of the block
 *
 * so that writing only ever appends to lmdb's tree, and one search finds the block for an address.
 */
import { BloomFilter, Fingerprint } from './bloom-filter.js';
import { type Bytes, ByteWriter, copySpan, type Span } from './bytes.js';
import { type Item, PAGE_BYTES, type ScratchFile } from './scratch-file.js';

/** The record has no values, and hides those of older runs. */
export const DELETED = 1;
/** The record is from the epoch in which its run was written. */
export const CHANGED = 2;
export const HEADER_BYTES = 9;

/** lmdb has a header on the page too. */
const BLOCK_BYTES = PAGE_BYTES - 32;
/** lmdb's keys are limited. Addresses that agree in this many bytes are searched block by block. */
const MAX_KEY_BYTES = 1024;
const TRANSACTION_BYTES = 1 << 20;

export class Run {
  readonly filter: BloomFilter;
  records = 0;
  /** Whether it has records of this epoch. */
  hasChanges = false;
  /** The slots up to this one have been taken since it was written. */
  takenThrough = -Infinity;
  /** The address of its first record that is no deletion. */
  firstLive: Span | undefined;
  lastAddress: Span | undefined;
  private holders = 1;
  private readonly endKey: Buffer;

  /** `level` says how often its records have been merged. */
  constructor(
    readonly file: ScratchFile,
    private readonly number: number,
    readonly level: number,
    maxRecords: number,
  ) {
    this.filter = new BloomFilter(maxRecords);
    this.endKey = startKey(number + 1);
  }

  /** The first block that may reach `address`. */
  blockAt(address: Span): Item | undefined {
    return this.file.first(this.blockKey(address, 0), this.endKey);
  }

  blockAfter({ key }: Item): Item | undefined {
    return this.file.first(Buffer.concat([key, Buffer.of(0)]), this.endKey);
  }

  blockKey({ bytes, start, end }: Span, block: number): Buffer {
    const length = Math.min(end - start, MAX_KEY_BYTES);
    const key = Buffer.allocUnsafe(length + 8);
    key.writeUInt32BE(this.number);
    for (let i = 0; i < length; i++) key[4 + i] = bytes.buffer[start + i];
    key.writeUInt32BE(block, 4 + length);
    return key;
  }

  /** Keeps its blocks until one more call of `letGo`. */
  hold(): void {
    this.holders++;
  }

  letGo(): void {
    if (--this.holders === 0) this.file.remove(startKey(this.number), this.endKey);
  }
}

function startKey(run: number): Buffer {
  const key = Buffer.allocUnsafe(4);
  key.writeUInt32BE(run);
  return key;
}

/** Fills a new run. Records must come in the order of their addresses. */
export class RunWriter {
  /** The blocks that wait for the next transaction, and then the one being filled. */
  private readonly pending = new ByteWriter();
  private items: Item[] = [];
  private blocks = 0;
  private blockStart = 0;
  private lastRecord = 0;
  private readonly fingerprint = new Fingerprint();

  constructor(private readonly run: Run) {}

  add(flags: number, address: Span, values: Bytes, start: number, end: number): void {
    const { run, pending } = this;
    const length = address.end - address.start;
    if (pending.end - this.blockStart + HEADER_BYTES + length + end - start > BLOCK_BYTES) this.endBlock();
    this.lastRecord = pending.end;
    pending.byte(flags);
    pending.int(length);
    pending.int(end - start);
    pending.copy(address.bytes, address.start, address.end);
    pending.copy(values, start, end);

    run.records++;
    run.filter.add(this.fingerprint.of(address));
    if (flags & CHANGED) run.hasChanges = true;
    if (!(flags & DELETED)) run.firstLive ??= copySpan(address);
  }

  finish(): void {
    if (this.run.records === 0) return;
    this.run.lastAddress = copySpan(this.lastAddress());
    this.endBlock();
    this.commit();
  }

  private lastAddress(): Span {
    const { bytes } = this.pending;
    const start = this.lastRecord + HEADER_BYTES;
    return { bytes, start, end: start + bytes.view.getInt32(this.lastRecord + 1) };
  }

  private endBlock(): void {
    const { bytes, end } = this.pending;
    if (end === this.blockStart) return;
    const key = this.run.blockKey(this.lastAddress(), this.blocks++);
    this.items.push({ key, value: bytes.buffer.subarray(this.blockStart, end) });
    this.blockStart = end;
    if (end >= TRANSACTION_BYTES) this.commit();
  }

  private commit(): void {
    this.run.file.put(this.items);
    this.items = [];
    this.pending.end = 0;
    this.blockStart = 0;
  }
}
