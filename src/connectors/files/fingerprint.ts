/** How many bytes each checksum of a fingerprint covers. It is part of the stored format. */
export const FINGERPRINT_BYTES = 1024;

/** The CRC-32 of `bytes`, or of them and the bytes before them, if `earlier` is the CRC-32 of those. */
export function checksum(bytes: Uint8Array, earlier = 0): number {
  return bytes.length === 0 ? earlier : process.getBuiltinModule('node:zlib').crc32(bytes, earlier);
}

/**
 * Recognises the content before an offset, by checksums of its first and of its last bytes.
 *
 * @example
 * const fingerprint = new Fingerprint();
 * fingerprint.add(Buffer.from('a\n')); // head and tail are both 0xddeaa107
 */
export class Fingerprint {
  /** The checksum of the first bytes. */
  head: number;
  private readonly window = Buffer.allocUnsafe(FINGERPRINT_BYTES);
  private filled: number;

  /** To go on from an offset, give its `head` and the bytes that its `tail` covers. */
  constructor(head = 0, lastBytes: Uint8Array = new Uint8Array()) {
    this.head = head;
    this.window.set(lastBytes);
    this.filled = lastBytes.length;
  }

  /** The checksum of the last bytes. */
  get tail(): number {
    return checksum(this.window.subarray(0, this.filled));
  }

  /** The very last byte, if there is one. */
  get lastByte(): number | undefined {
    return this.filled > 0 ? this.window[this.filled - 1] : undefined;
  }

  /** Moves the offset past `bytes`. */
  add(bytes: Uint8Array): void {
    const room = FINGERPRINT_BYTES - this.filled;
    if (room > 0) this.head = checksum(bytes.subarray(0, room), this.head);
    const last = bytes.subarray(-FINGERPRINT_BYTES);
    const kept = Math.min(this.filled, FINGERPRINT_BYTES - last.length);
    this.window.copyWithin(0, this.filled - kept, this.filled);
    this.window.set(last, kept);
    this.filled = kept + last.length;
  }
}
