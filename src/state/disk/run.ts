/**
 * A run is a file of records, sorted by address, that is written once:
 *
 *     flags (1 byte) | length of the address (4) | length of the values (4) | address | values
 *
 * Its filter and the index of its blocks stay in memory, but outside the heap. They take two bytes
 * for a record, and about one for every 50 in the file.
 */
import { BloomFilter, Fingerprint } from './bloom-filter.js';
import { Bytes, ByteWriter, compareSpans, copySpan, type Span } from './bytes.js';
import { ScratchFile } from './scratch-file.js';

/** The record has no values, and hides those of older runs. */
export const DELETED = 1;
/** The record is from the epoch in which its run was written. */
export const CHANGED = 2;
export const HEADER_BYTES = 9;

/** A search reads one block. It ends with the record that brings it to this size. */
const BLOCK_BYTES = 2048;
/** The index has only this much of a block's first address. */
const PREFIX_BYTES = 64;
/** For each block: its place in the file (8 bytes), and the place (4) and full length (4) of its prefix. */
const INDEX_BYTES = 16;
const WRITE_BYTES = 1 << 18;

export class Run {
  readonly file: ScratchFile;
  readonly filter: BloomFilter;
  records = 0;
  /** The records that are no deletions. */
  entries = 0;
  blocks = 0;
  /** Whether it has records of this epoch. */
  hasChanges = false;
  /** The slots up to this one have been taken since it was written. */
  takenThrough = -Infinity;
  /** The address of its first record that is no deletion. */
  firstLive: Span | undefined;
  lastAddress: Span | undefined;
  private readonly index = new ByteWriter();
  private readonly prefixes = new ByteWriter();

  /** `level` says how often its records have been merged. */
  constructor(
    folder: string,
    readonly level: number,
    maxRecords: number,
  ) {
    this.filter = new BloomFilter(maxRecords);
    this.file = new ScratchFile(folder);
  }

  addBlock(position: number, { bytes, start, end }: Span): void {
    this.index.float(position);
    this.index.int(this.prefixes.end);
    this.index.int(end - start);
    this.prefixes.copy(bytes, start, Math.min(end, start + PREFIX_BYTES));
    this.blocks++;
  }

  /** Where a block begins. The one after the last begins at the end of the file. */
  positionOf(block: number): number {
    return block < this.blocks ? this.index.bytes.view.getFloat64(block * INDEX_BYTES) : this.file.size;
  }

  /** The only block in which `address` can be. */
  blockOf(address: Span): number {
    let low = 0;
    for (let high = this.blocks - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (this.beginsAfter(middle, address)) high = middle - 1;
      else low = middle;
    }
    return low;
  }

  private beginsAfter(block: number, address: Span): boolean {
    const start = this.index.bytes.view.getInt32(block * INDEX_BYTES + 8);
    const length = this.index.bytes.view.getInt32(block * INDEX_BYTES + 12);
    const order = compareSpans(
      { bytes: this.prefixes.bytes, start, end: start + Math.min(length, PREFIX_BYTES) },
      {
        bytes: address.bytes,
        start: address.start,
        end: Math.min(address.end, address.start + PREFIX_BYTES),
      },
    );
    if (order !== 0 || length <= PREFIX_BYTES) return order > 0;
    const bytes = new Bytes(Buffer.allocUnsafe(length));
    this.file.read(bytes.buffer, length, this.positionOf(block) + HEADER_BYTES);
    return compareSpans({ bytes, start: 0, end: length }, address) > 0;
  }
}

/** Fills a new run. Records must come in the order of their addresses. */
export class RunWriter {
  private readonly pending = new ByteWriter();
  private readonly fingerprint = new Fingerprint();
  /** The place in the file from which on a record begins a new block. */
  private blockEnd = 0;
  /** The place of the last record in `pending`. */
  private last = 0;

  constructor(private readonly run: Run) {}

  /** The record's values are those of `values` from `start` up to `end`. */
  add(flags: number, address: Span, values: Bytes, start: number, end: number): void {
    const { run, pending } = this;
    if (pending.end >= WRITE_BYTES) this.writePending();
    const position = run.file.size + pending.end;
    if (position >= this.blockEnd) {
      run.addBlock(position, address);
      this.blockEnd = position + BLOCK_BYTES;
    }
    this.last = pending.reserve(HEADER_BYTES);
    pending.bytes.view.setUint8(this.last, flags);
    pending.bytes.view.setInt32(this.last + 1, address.end - address.start);
    pending.bytes.view.setInt32(this.last + 5, end - start);
    pending.copy(address.bytes, address.start, address.end);
    pending.copy(values, start, end);

    run.records++;
    run.filter.add(this.fingerprint.of(address));
    if (flags & CHANGED) run.hasChanges = true;
    if (!(flags & DELETED) && run.entries++ === 0) run.firstLive = copySpan(address);
  }

  finish(): void {
    if (this.run.records === 0) return;
    const { bytes } = this.pending;
    const start = this.last + HEADER_BYTES;
    this.run.lastAddress = copySpan({ bytes, start, end: start + bytes.view.getInt32(this.last + 1) });
    this.writePending();
  }

  private writePending(): void {
    this.run.file.append(this.pending.bytes.buffer, this.pending.end);
    this.pending.end = 0;
  }
}
