import type { Layout } from '../format.js';
import { syncFolder } from './disk.js';
import { Draft, type Tip } from './draft.js';
import type { FileChange, Handle } from './handle.js';
import type { Place, Series } from './series.js';

/** All that the next record's bytes and file depend on. */
export interface Progress {
  readonly header: string | undefined;
  /** Absent before the first commit. */
  readonly tip?: Tip;
}

/**
 * The records of one epoch, cut into files. A cut depends only on the record and the `Progress` before
 * it, which a restart finds again, so it falls in the same place wherever the epochs end.
 *
 * @example
 * const batch = new Batch(series, undefined, { header: '' });
 * await batch.write(['1\n', '2\n']);
 * const { handle, progress } = await batch.seal();
 */
export class Batch {
  readonly #series: Series;
  readonly #layout: Layout | undefined;
  readonly #drafts: Draft[] = [];
  /** One for each draft but the last. */
  readonly #changes: FileChange[] = [];
  #header: string | undefined;
  #headerBytes: number | undefined;

  constructor(series: Series, layout: Layout | undefined, { header, tip }: Progress) {
    this.#series = series;
    this.#layout = layout;
    this.#header = header;
    if (tip) this.#drafts.push(new Draft(series, tip.place, tip.edges));
  }

  async write(records: readonly string[]): Promise<void> {
    const { everyMs } = this.#series.target;
    let draft = this.#drafts.at(-1);
    for (const record of records) {
      const gap = everyMs ? record.indexOf(' ') : -1;
      const period = everyMs ? Number(record.slice(0, gap)) : undefined;
      const line = this.#lineOf(everyMs ? record.slice(gap + 1) : record);
      const lineBytes = Buffer.byteLength(line);
      if (!draft) draft = await this.#begin({ period, index: 0 });
      else {
        const next = this.#cut(draft, period, lineBytes);
        if (next) draft = await this.#begin(next);
      }
      this.#head(draft);
      draft.add(line, lineBytes);
      if (draft.mustSpill) await draft.spill();
    }
  }

  /** Makes the records safe from a crash. */
  async seal(): Promise<{ handle: Handle; progress: Progress }> {
    const draft = this.#drafts.at(-1) ?? (await this.#begin({ index: 0 }));
    this.#head(draft);
    const files = [...this.#changes, await draft.seal()];
    if (files.some(({ staged }) => staged)) await syncFolder(this.#series.folder);
    const header = this.#header;
    return {
      handle: { version: 1, ...(header !== undefined && { header }), files },
      progress: { header, tip: draft.tip },
    };
  }

  async discard(): Promise<void> {
    for (const draft of this.#drafts) await draft.discard();
  }

  #lineOf(encoded: string): string {
    if (!this.#layout) return encoded;
    this.#header ??= this.#layout.headerOf(encoded);
    return this.#layout.lineOf(encoded, this.#header);
  }

  /** The file to begin for a line, unless that belongs in the present one. */
  #cut({ place, sizeBytes }: Draft, period: number | undefined, lineBytes: number): Place | undefined {
    if (period !== undefined && period > (place.period ?? -Infinity)) return { period, index: 0 };
    if (sizeBytes + lineBytes <= (this.#series.target.maxBytes ?? Infinity)) return undefined;
    this.#headerBytes ??= Buffer.byteLength(this.#header ?? '');
    return sizeBytes > this.#headerBytes ? { period: place.period, index: place.index + 1 } : undefined;
  }

  async #begin(place: Place): Promise<Draft> {
    const finished = this.#drafts.at(-1);
    if (finished) this.#changes.push(await finished.seal());
    const draft = new Draft(this.#series, place);
    this.#drafts.push(draft);
    return draft;
  }

  #head(draft: Draft): void {
    if (draft.sizeBytes === 0 && this.#header) draft.add(this.#header, Buffer.byteLength(this.#header));
  }
}
