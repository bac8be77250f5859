/** Lays fields end to end, as the protocol has them. */
export class Writer {
  private buffer = Buffer.alloc(0);
  length = 0;

  byte(value: number): this {
    return this.wrote(this.room(1).writeUInt8(value, this.length));
  }

  /** Signed or not. */
  int16(value: number): this {
    return this.wrote(this.room(2).writeUInt16BE(value & 0xffff, this.length));
  }

  int32(value: number): this {
    return this.wrote(this.room(4).writeInt32BE(value, this.length));
  }

  int64(value: bigint): this {
    return this.wrote(this.room(8).writeBigInt64BE(value, this.length));
  }

  float32(value: number): this {
    return this.wrote(this.room(4).writeFloatBE(value, this.length));
  }

  float64(value: number): this {
    return this.wrote(this.room(8).writeDoubleBE(value, this.length));
  }

  text(value: string): this {
    // A UTF-16 unit takes at most three bytes. For a long text it is worth counting them.
    const most = value.length < 1024 ? 3 * value.length : Buffer.byteLength(value);
    return this.wrote(this.length + this.room(most).write(value, this.length));
  }

  /** Ended by a zero byte, so it can't hold one. */
  string(value: string): this {
    return this.text(value.replaceAll('\0', '\uFFFD')).byte(0);
  }

  /** The length of what `fill` writes, plus `extra`, and then that. */
  sized(fill: () => void, extra = 0): this {
    const start = this.int32(0).length;
    fill();
    this.buffer.writeInt32BE(this.length - start + extra, start - 4);
    return this;
  }

  /** If `fill` throws, none of the message is left. */
  message(type: string, fill: (writer: this) => void = () => {}): void {
    const start = this.length;
    try {
      this.byte(type.charCodeAt(0)).sized(() => fill(this), 4);
    } catch (error) {
      this.length = start;
      throw error;
    }
  }

  /** Gives all that was written, and starts again. */
  take(): Buffer {
    const written = this.buffer.subarray(0, this.length);
    this.buffer = Buffer.alloc(0);
    this.length = 0;
    return written;
  }

  private room(count: number): Buffer {
    if (this.length + count > this.buffer.length) {
      const larger = Buffer.allocUnsafe(2 * this.length + count + 512);
      this.buffer.copy(larger, 0, 0, this.length);
      this.buffer = larger;
    }
    return this.buffer;
  }

  private wrote(end: number): this {
    this.length = end;
    return this;
  }
}
