/** The bytes that end a line. */
export const LF = 0x0a;
export const CR = 0x0d;
const QUOTE = 0x22;

/**
 * Finds where records end, without decoding them. The worker that cuts blocks and the workers that
 * parse them both use it, which is why they always agree.
 *
 * A line ends with LF, CRLF or CR. A record is one line, unless there is a `separator`: then a quote
 * that starts a field holds line breaks until it is closed. Any other quote is text, as in `5" nail`.
 *
 * @example
 * const scanner = new RecordScanner(Buffer.from('a\r\nb'));
 * scanner.scan(0); // true; textEnd is 1 and end is 3
 */
export class RecordScanner {
  /** Where the text of the scanned record ends, before its line break. */
  textEnd = 0;
  /** Where the next record starts. */
  end = 0;
  /** How many lines the scanned record spans. */
  lines = 0;
  /** True once a record has run into the end of the bytes inside a quote. */
  endsInQuote = false;

  private readonly bytes: Buffer;
  private readonly separator: number | undefined;
  // Searches are remembered, so a byte that a file never uses is looked for only once.
  private nextLf = -1;
  private nextCr = -1;
  private nextQuote = -1;

  constructor(bytes: Buffer, separator?: string) {
    this.bytes = bytes;
    this.separator = separator?.charCodeAt(0);
  }

  /**
   * Scans the record at `start`, which must not be before the `end` of the last one. If the bytes run
   * out first, the record ends with them, so only a caller who knows that no more will come may trust
   * a record that touches their end. Gives false if there are no bytes at `start`.
   */
  scan(start: number): boolean {
    const { bytes } = this;
    if (start >= bytes.length) return false;
    this.lines = 0;
    this.findLineEnd(start);
    if (this.separator !== undefined) this.extendOverQuotes(start);
    return true;
  }

  private findLineEnd(from: number): void {
    if (this.nextLf < from) this.nextLf = this.find(LF, from);
    if (this.nextCr < from) this.nextCr = this.find(CR, from);
    this.textEnd = Math.min(this.nextLf, this.nextCr);
    const breakEnd = this.nextCr + 1 === this.nextLf ? this.nextLf : this.textEnd;
    this.end = Math.min(breakEnd + 1, this.bytes.length);
    this.lines++;
  }

  private extendOverQuotes(start: number): void {
    const { bytes, separator } = this;
    if (this.nextQuote < start) this.nextQuote = this.find(QUOTE, start);
    let quoted = false;
    for (let at = this.nextQuote; ; at++) {
      if (at >= this.textEnd) {
        if (!quoted) return;
        this.endsInQuote = this.end === bytes.length;
        if (this.endsInQuote) return;
        at = this.end - 1;
        this.findLineEnd(this.end);
      } else if (bytes[at] === QUOTE) {
        if (!quoted) quoted = at === start || bytes[at - 1] === separator;
        else if (bytes[at + 1] === QUOTE) at++;
        else quoted = false;
      }
    }
  }

  private find(byte: number, from: number): number {
    const at = this.bytes.indexOf(byte, from);
    return at === -1 ? this.bytes.length : at;
  }
}
