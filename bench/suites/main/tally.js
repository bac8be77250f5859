import { mix, mixText } from '../../harness/checksum.js';

/** The consumer that every contestant hands its rows to. Its answer doesn't depend on their order. */
export class Tally {
  #rows = 0;
  #events = 0;
  #checksum = 0;
  /** The clock stops here, so that shutting down is charged to nobody. */
  lastRowAt = Number.NaN;

  add(rows) {
    if (rows.length === 0) return;
    for (const { key, start, end, n, total } of rows) {
      this.#events += n;
      this.#checksum = (this.#checksum + mix(mix(mix(mix(mixText(0, key), start), end), n), total)) | 0;
    }
    this.#rows += rows.length;
    this.lastRowAt = performance.now();
  }

  answer() {
    return { rows: this.#rows, events: this.#events, checksum: this.#checksum };
  }
}
