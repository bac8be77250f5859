/** Bytes that can also be read several at a time. */
export class Bytes {
  readonly view: DataView;

  constructor(readonly buffer: Buffer) {
    this.view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }
}

/** The bytes from `start` up to `end`. */
export interface Span {
  readonly bytes: Bytes;
  readonly start: number;
  readonly end: number;
}

export function copySpan({ bytes, start, end }: Span): Span {
  return { bytes: new Bytes(Buffer.from(bytes.buffer.subarray(start, end))), start: 0, end: end - start };
}

/** Does what `Buffer.compare` does, without the cost of leaving JavaScript. */
export function compareSpans(a: Span, b: Span): number {
  const left = a.bytes.view;
  const right = b.bytes.view;
  const length = Math.min(a.end - a.start, b.end - b.start);
  let i = 0;
  for (; i + 4 <= length; i += 4) {
    const first = left.getUint32(a.start + i);
    const second = right.getUint32(b.start + i);
    if (first !== second) return first < second ? -1 : 1;
  }
  for (; i < length; i++) {
    const order = left.getUint8(a.start + i) - right.getUint8(b.start + i);
    if (order !== 0) return order;
  }
  return a.end - a.start - (b.end - b.start);
}

const END_OF_TEXT = 0;
/** Comes before a character whose code is 0 or 1. */
const ESCAPE = 1;
/** From this code on, a character takes three bytes. */
const WIDE = 0x80;
/** Up to this length, a loop copies faster than a native call. */
const MAX_LOOP_BYTES = 128;

/** Appends to a buffer that grows. It is the span of all that has been written. */
export class ByteWriter implements Span {
  bytes = new Bytes(Buffer.allocUnsafe(32));
  readonly start = 0;
  end = 0;

  /** Appends `length` bytes for the caller to fill, and gives their place. It may replace `bytes`. */
  reserve(length: number): number {
    const at = this.end;
    this.end += length;
    if (this.end > this.bytes.buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * this.end);
      this.bytes.buffer.copy(larger, 0, 0, at);
      this.bytes = new Bytes(larger);
    }
    return at;
  }

  byte(value: number): void {
    const at = this.reserve(1);
    this.bytes.buffer[at] = value;
  }

  int(value: number): void {
    const at = this.reserve(4);
    this.bytes.view.setInt32(at, value);
  }

  float(value: number): void {
    const at = this.reserve(8);
    this.bytes.view.setFloat64(at, value);
  }

  copy(from: Bytes, start: number, end: number): void {
    let at = this.reserve(end - start);
    const { buffer, view } = this.bytes;
    if (end - start > MAX_LOOP_BYTES) from.buffer.copy(buffer, at, start, end);
    else {
      let i = start;
      for (; i + 4 <= end; i += 4, at += 4) view.setInt32(at, from.view.getInt32(i, true), true);
      while (i < end) buffer[at++] = from.buffer[i++];
    }
  }

  /** Unlike UTF-8, this keeps lone surrogates, and sorts as JavaScript's strings do. */
  text(text: string): void {
    let at = this.reserve(3 * text.length + 1);
    const { buffer } = this.bytes;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code >= WIDE) {
        buffer[at++] = WIDE;
        buffer[at++] = code >> 8;
      } else if (code <= ESCAPE) buffer[at++] = ESCAPE;
      buffer[at++] = code;
    }
    buffer[at] = END_OF_TEXT;
    this.end = at + 1;
  }
}

/** Reads what a `ByteWriter` wrote. */
export class ByteReader {
  constructor(
    readonly bytes: Bytes,
    public at: number,
  ) {}

  /** Passes `length` bytes, and gives their place. */
  skip(length: number): number {
    this.at += length;
    return this.at - length;
  }

  byte(): number {
    return this.bytes.buffer[this.at++];
  }

  int(): number {
    return this.bytes.view.getInt32(this.skip(4));
  }

  float(): number {
    return this.bytes.view.getFloat64(this.skip(8));
  }

  text(): string {
    const { buffer } = this.bytes;
    let end = this.at;
    while (buffer[end] > ESCAPE && buffer[end] < WIDE) end++;
    if (buffer[end] !== END_OF_TEXT) return this.wideText();
    return buffer.toString('latin1', this.skip(end + 1 - this.at), end);
  }

  private wideText(): string {
    const { buffer } = this.bytes;
    let length = 0;
    for (let at = this.at; buffer[at] !== END_OF_TEXT; length++) {
      at += buffer[at] === WIDE ? 3 : buffer[at] === ESCAPE ? 2 : 1;
    }
    const units = Buffer.allocUnsafe(2 * length);
    for (let i = 0; i < length; i++) {
      const first = this.byte();
      units[2 * i + 1] = first === WIDE ? this.byte() : 0;
      units[2 * i] = first === WIDE || first === ESCAPE ? this.byte() : first;
    }
    this.skip(1);
    return units.toString('utf16le');
  }
}
