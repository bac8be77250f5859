import type { Span } from './bytes.js';

/** With these, about one address in 700 that was never added seems to be there. */
const BITS_PER_ADDRESS = 16;
const PROBES = 6;
/** All bits of an address lie in one line of the processor's cache. */
const LINE_WORDS = 16;

/** Two hashes of an address, computed once for all the filters that are asked about it. */
export class Fingerprint {
  line = 0;
  bits = 0;

  of({ bytes, start, end }: Span): this {
    let line = 0x811c9dc5 | 0;
    let bits = 0x2545f491;
    for (let at = start; at < end; ) {
      const isWord = at + 4 <= end;
      const piece = isWord ? bytes.view.getInt32(at, true) : bytes.buffer[at];
      at += isWord ? 4 : 1;
      line = mix(line ^ piece, 0x85ebca6b);
      bits = mix(bits ^ piece, 0xc2b2ae35);
    }
    // 30 bits, so that V8 keeps them as small integers.
    this.line = mix(line ^ bits, 0x9e3779b1) >>> 2;
    this.bits = mix(bits, 0x27d4eb2f) >> 2;
    return this;
  }
}

function mix(hash: number, factor: number): number {
  const product = Math.imul(hash, factor);
  return product ^ (product >>> 15);
}

/** Knows for certain of most addresses that they were never added. Its bits lie outside the heap. */
export class BloomFilter {
  private readonly words: Int32Array;
  private readonly lines: number;

  constructor(capacity: number) {
    this.lines = Math.ceil((Math.max(1, capacity) * BITS_PER_ADDRESS) / (32 * LINE_WORDS));
    this.words = new Int32Array(this.lines * LINE_WORDS);
  }

  add({ line, bits }: Fingerprint): void {
    const first = (line % this.lines) * LINE_WORDS;
    for (let i = 0, probe = bits; i < PROBES; i++) {
      probe = nextProbe(probe);
      this.words[first + (probe >>> 28)] |= 1 << (probe >>> 23);
    }
  }

  mayHave({ line, bits }: Fingerprint): boolean {
    const first = (line % this.lines) * LINE_WORDS;
    for (let i = 0, probe = bits; i < PROBES; i++) {
      probe = nextProbe(probe);
      if ((this.words[first + (probe >>> 28)] & (1 << (probe >>> 23))) === 0) return false;
    }
    return true;
  }
}

/** Its top four bits choose a word, and the next five a bit. */
function nextProbe(probe: number): number {
  return Math.imul(probe, 0x9e3779b1);
}
