/**
 * What a file sink's `prepare` gives, and the job stores. It is part of the stored format: every later
 * release must read it. It names no folder, so that a job's state and output can move together.
 */
export interface Handle {
  readonly version: 1;
  /** What every file starts with. Absent until the first record has decided a CSV file's columns. */
  readonly header?: string;
  /** The file that was being written before this commit, unless it is the first; then those that it begins. */
  readonly files: readonly FileChange[];
}

/**
 * What one commit does to one file. A new file is always staged whole and then renamed, so whether
 * its staging file is still there tells if that has happened, and so whose file has its name.
 */
export interface FileChange {
  readonly name: string;
  /** Its length after the commit. */
  readonly sizeBytes: number;
  /** Its `Edges.fingerprint` after the commit. */
  readonly fingerprint: number;
  /** Its length before the commit. Absent if the file is new. */
  readonly appendAt?: number;
  /** What is appended, if that is little. */
  readonly text?: string;
  /** The name of the staging file that holds the new file, or what is appended if that is much. */
  readonly staged?: string;
}

/** What is still to do for a handle. */
export interface Work {
  readonly append?: FileChange;
  readonly create: readonly FileChange[];
  /** No file of this job is visible yet, so this is when `overwrite` acts. */
  readonly isFirst: boolean;
  /** How long a restart found the file of `append`. What an earlier process wrote may not be synced. */
  readonly foundBytes?: number;
}

/**
 * All the work of a handle that has just been prepared.
 *
 * @example
 * await publisher.finish(workOf(handle));
 */
export function workOf({ files }: Handle): Work {
  const isFirst = files[0].appendAt === undefined;
  return isFirst ? { create: files, isFirst } : { append: files[0], create: files.slice(1), isFirst };
}

/**
 * Whether two handles leave the files alike. They are copied, so identity says nothing.
 *
 * @example
 * endAlike(handle, structuredClone(handle)); // true
 */
export function endAlike(one: Handle, other: Handle | undefined): boolean {
  const [a, b] = [one.files.at(-1), other?.files.at(-1)];
  return a?.name === b?.name && a?.sizeBytes === b?.sizeBytes && a?.fingerprint === b?.fingerprint;
}
