/** Smaller blocks are cheap to allocate, and should not hold on to large buffers. */
const MIN_POOLED_BYTES = 256 * 1024;
/** Blocks differ a little in size, so a buffer is made this much larger than its first one. */
const HEADROOM = 1.1;

/** A block's bytes on their way to the thread that parses them. */
export interface Loan {
  readonly bytes: Uint8Array;
  /** For pooled bytes: shared with the pool, and 1 until they have been parsed. */
  readonly inUse?: Int32Array;
}

/**
 * Shared buffers that the reading thread fills and any thread parses. Large buffers that one thread
 * allocates and another frees would fragment the process's memory, so that it grew with the input.
 */
export class BlockPool {
  private buffers: Required<Loan>[] = [];

  /** A copy of `bytes`, and the buffer to move with it if it is not shared. */
  lend(bytes: Uint8Array): { loan: Loan; transfer: ArrayBuffer[] } {
    if (bytes.length < MIN_POOLED_BYTES) {
      const copy = new Uint8Array(bytes);
      return { loan: { bytes: copy }, transfer: [copy.buffer] };
    }
    const isFree = ({ inUse }: Required<Loan>): boolean => Atomics.load(inUse, 0) === 0;
    this.buffers = this.buffers.filter((buffer) => !isFree(buffer) || buffer.bytes.length >= bytes.length);
    const fits = (buffer: Required<Loan>): boolean => isFree(buffer) && buffer.bytes.length >= bytes.length;
    const { bytes: shared, inUse } =
      this.buffers.find(fits) ?? this.allocate(Math.ceil(bytes.length * HEADROOM));
    // Into shared memory, `set` copies byte by byte, and `fill` all at once.
    Buffer.from(shared.buffer, shared.byteOffset, bytes.length).fill(bytes);
    Atomics.store(inUse, 0, 1);
    return { loan: { bytes: shared.subarray(0, bytes.length), inUse }, transfer: [] };
  }

  private allocate(byteCount: number): Required<Loan> {
    const memory = new SharedArrayBuffer(8 + byteCount);
    const buffer = { inUse: new Int32Array(memory, 0, 1), bytes: new Uint8Array(memory, 8) };
    this.buffers.push(buffer);
    return buffer;
  }
}

/** Nothing may refer to the bytes after this. */
export function giveBack({ inUse }: Loan): void {
  if (inUse) Atomics.store(inUse, 0, 0);
}
