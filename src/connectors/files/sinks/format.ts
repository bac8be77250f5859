/** How records become the lines of a file. Every line, a header too, ends with its line feed. */
export interface Format {
  /** The call that the user wrote, for messages. */
  readonly name: string;
  /** Runs on all threads. Gives the record's line, or what the `Layout` makes that from. */
  encode(record: unknown): string;
  /** What every file starts with, which may be nothing; or else how the first record decides that. */
  readonly header: string | (() => Promise<Layout>);
  /** Whether a line feed between double quotes is part of a record. */
  readonly quotesLineBreaks: boolean;
}

/** Fits records under a header that only the calling thread knows, because only it sees the first record. */
export interface Layout {
  headerOf(encoded: string): string;
  lineOf(encoded: string, header: string): string;
  /** Whether the present options could have given the header of an earlier run. */
  accepts(header: string): boolean;
}
