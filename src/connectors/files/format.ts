import type { ParseOutput } from '../../core/source.js';
import type { Cutter } from './cutter.js';

/** What makes one kind of file different from another. `Header` is plain data that goes with each block. */
export interface FileFormat<T, Header> {
  readonly name: string;
  /** Reads what comes before the first record of a file, and leaves the cutter after it. */
  begin(cutter: Cutter): Start<Header> | Promise<Start<Header>>;
  /** Turns a block of whole records into values, on any thread. */
  parse(bytes: Buffer, out: ParseOutput<T>, header: Header): void | Promise<void>;
}

/** What `begin` learned. A `separator` makes the cutter respect quoted line breaks. */
export interface Start<Header> {
  readonly header: Header;
  readonly separator?: string;
}

/** The `begin` of a format whose first line is already a record. */
export const noHeader = (): Start<undefined> => ({ header: undefined });
