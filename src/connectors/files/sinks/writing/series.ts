import { randomUUID } from 'node:crypto';
import { dirname, join, parse } from 'node:path';
import type { Format } from '../format.js';
import { namesIn } from './disk.js';

/** What a sink was asked to write, and where. */
export interface Target {
  readonly format: Format;
  readonly path: string;
  /** The path as the user wrote it, for messages. */
  readonly shownPath: string;
  readonly overwrite: boolean;
  readonly maxBytes: number | undefined;
  readonly everyMs: number | undefined;
}

/** Where a file stands in its series. */
export interface Place {
  /** When its period starts. Absent without `roll.every`, and for the empty file of a job with no records. */
  readonly period?: number;
  /** How many files of the period come before it. */
  readonly index: number;
}

const ROLLED = /^(?:-(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)Z)?(?:-(\d{8,}))?$/;
const STAGED = /^[0-9a-f]{8}\.staged$/;

/**
 * The names of the files of one sink: a single one, unless it rolls.
 *
 * @example
 * series.nameOf({ period: 0, index: 2 }); // 'out-1970-01-01T00-00-00Z-00000002.jsonl'
 */
export class Series {
  readonly target: Target;
  readonly folder: string;
  /** The last part of the path option. */
  readonly plainName: string;
  readonly #stem: string;
  readonly #extension: string;

  constructor(target: Target) {
    const { dir, base, name, ext } = parse(target.path);
    this.target = target;
    this.folder = dir;
    this.plainName = base;
    this.#stem = name;
    this.#extension = ext;
  }

  nameOf({ period, index }: Place): string {
    const { maxBytes, everyMs } = this.target;
    if (everyMs && period === undefined) return this.plainName;
    const time = everyMs ? `-${new Date(period ?? 0).toISOString().slice(0, 19).replaceAll(':', '-')}Z` : '';
    const count = maxBytes ? `-${String(index).padStart(8, '0')}` : '';
    return this.#stem + time + count + this.#extension;
  }

  /** The place of a name, if it is one of this series. */
  placeOf(name: string): Place | undefined {
    const match = ROLLED.exec(name.slice(this.#stem.length, name.length - this.#extension.length));
    if (!match) return undefined;
    const [, hour, minute, second, index = 0] = match;
    const period = hour ? Date.parse(`${hour}:${minute}:${second}Z`) : undefined;
    const place = { period, index: Number(index) };
    return !Number.isNaN(period) && this.nameOf(place) === name ? place : undefined;
  }

  /** The files of this series that exist, oldest first. */
  async list(): Promise<string[]> {
    const names = (await namesIn(this.folder)).filter((name) => this.placeOf(name));
    return names.sort((a, b) => this.compare(a, b));
  }

  /** Negative if the file `a` is begun before `b`. */
  compare(a: string, b: string): number {
    if (a === b) return 0;
    return a === this.plainName || (b !== this.plainName && a < b) ? -1 : 1;
  }

  /** It is hidden and has another extension, so no reader's glob finds it, and no two commits share it. */
  newStagingName(): string {
    return `.${this.plainName}.${randomUUID().slice(0, 8)}.staged`;
  }

  async listStaged(): Promise<string[]> {
    const prefix = `.${this.plainName}.`;
    const names = await namesIn(this.folder);
    return names.filter((name) => name.startsWith(prefix) && STAGED.test(name.slice(prefix.length)));
  }

  pathOf(name: string): string {
    return join(this.folder, name);
  }

  /** A file as it appears in a message. */
  show(name: string): string {
    return `"${join(dirname(this.target.shownPath), name)}"`;
  }
}
