import { copy } from '../../core/copy.js';
import { MillraceError } from '../../core/errors.js';
import { fromParcel, type Parcel } from '../../core/parcel.js';
import type { SourceDefinition } from '../../core/source.js';
import type { SavedPartition } from '../../state/commits/commit.js';

/** A digest of each partition's value, and of how many equal ones come before it. */
export function partitionIds(partitions: readonly unknown[]): string[] {
  const { createHash } = process.getBuiltinModule('node:crypto');
  const seen = new Map<string, number>();
  return partitions.map((partition) => {
    const text = JSON.stringify([partition], (_, value) => {
      if (value instanceof Map || value instanceof Set) return [...value];
      return typeof value === 'bigint' ? `${value}n` : value;
    });
    const before = seen.get(text) ?? 0;
    seen.set(text, before + 1);
    return createHash('sha256').update(`${before}${text}`).digest('base64url').slice(0, 16);
  });
}

/** For each partition that a source has now, what was saved of it. One that had ended may be gone. */
export async function findPartitions(
  operator: string,
  definition: SourceDefinition<unknown, unknown, unknown, unknown>,
  partitions: readonly unknown[],
  ids: readonly string[],
  saved: readonly SavedPartition[],
): Promise<(SavedPartition | undefined)[]> {
  const found: (SavedPartition | undefined)[] = partitions.map(() => undefined);
  const begun = saved.filter(({ position }) => position !== undefined);
  const positions = begun.map(({ position }) => copy(fromParcel(position as Parcel)));
  const indexes = new Map((definition.findPartition ? partitions : ids).map((each, index) => [each, index]));
  const changed = (what: string): MillraceError =>
    new MillraceError('SOURCE_CHANGED', `source "${operator}": ${what}`, { operator });

  for (const [i, partition] of begun.entries()) {
    const { id, offset, ended } = partition;
    const match = definition.findPartition
      ? await definition.findPartition(positions[i], { partitions, positions, ended })
      : id;
    const index = indexes.get(match);
    if (index === undefined && definition.findPartition && match !== undefined) {
      const message = `source "${operator}": findPartition must give one of the partitions that it is given`;
      throw new MillraceError('BAD_SOURCE', message);
    }
    if (index === undefined) {
      if (ended) continue;
      throw changed(
        `its partition ${saved.indexOf(partition)} is gone, which the stateDir has read in part, up to offset ${offset}. Bring it back, or use another stateDir`,
      );
    }
    if (found[index]) throw changed(`two positions in the stateDir belong to its partition ${index}`);
    found[index] = partition;
  }
  return found;
}
