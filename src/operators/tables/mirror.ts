import { isDeepStrictEqual } from 'node:util';
import type { Key } from '../../core/keys.js';
import { KeyedValues } from '../../state/keyed-values.js';
import type { OperatorContext } from '../operator.js';
import { Backlog } from './backlog.js';

/** What an epoch has done to a key. `undefined` is no value. */
export interface Difference<V> {
  readonly key: Key;
  readonly before: V | undefined;
  readonly after: V | undefined;
  readonly isSame: boolean;
}

/**
 * An operator's own copy of a table, or of a value made from each row. It turns upserts and
 * deletions into one difference for each key and epoch.
 */
export class Mirror<V> {
  /** True in the epoch in which the table emits all its rows. */
  isRefilling: boolean;
  private readonly kept: KeyedValues<V>;
  /** `null` is a deletion. */
  private readonly news: Backlog<V | null>;

  constructor(context: OperatorContext, name: string) {
    this.kept = new KeyedValues(context.store(1, name));
    this.news = new Backlog(context, `${name}-news`);
    this.isRefilling = context.viewsAreEmpty;
  }

  /** The newest value, whether or not it has been settled. */
  get(key: Key): V | undefined {
    const news = this.news.get(key);
    return news === undefined ? this.kept.get(key) : (news ?? undefined);
  }

  set(key: Key, value: V | undefined): void {
    this.news.set(key, value ?? null);
  }

  /** At the end of an epoch: each key that was set, in order. It must be read to its end. */
  *settle(): Generator<Difference<V>> {
    if (this.isRefilling) this.deleteUnheard();
    for (const [key, news] of this.news.take()) {
      const [before, after] = [this.kept.get(key), news ?? undefined];
      const isSame = isDeepStrictEqual(before, after);
      if (after === undefined) this.kept.delete(key);
      else if (!isSame) this.kept.set(key, after);
      yield { key, before, after, isSame };
    }
    this.isRefilling = false;
  }

  /** A row that the table did not emit again is gone: the program has changed, or state was dropped. */
  private deleteUnheard(): void {
    const { news } = this;
    for (const { keys, entries } of this.kept.store.entries()) {
      for (const entry of entries) if (news.get(keys[entry]) === undefined) news.set(keys[entry], null);
      news.store.release();
    }
  }
}
