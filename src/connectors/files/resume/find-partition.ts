import { basename } from 'node:path';
import { MillraceError } from '../../../core/errors.js';
import type { FindContext } from '../../../core/source.js';
import type { FoundFile } from '../paths.js';
import { type Change, type FilePosition, START_OVER, sourceChanged } from '../position.js';
import { rotatedAmong } from '../rotated-names.js';
import { isSameFile } from './compare.js';
import { FileIndex, type Match } from './file-index.js';
import type { Mode } from './find-start.js';

type Partition = readonly FoundFile[];

type Context = FindContext<Partition, FilePosition>;

/** One start of a job asks about all its positions with the same array. */
const searches = new WeakMap<readonly Partition[], PartitionSearch>();

/**
 * The partition that goes on from a stored position, or `undefined` if its file is gone and nothing
 * of it is missed. Throws `SOURCE_CHANGED` if going on would lose or repeat lines.
 *
 * @example
 * await findPartition(position, { partitions, ended: true }, mode); // [{ name: 'app.log.1', … }]
 */
export function findPartition(
  position: FilePosition,
  context: Context,
  mode: Mode,
): Promise<Partition | undefined> {
  const search = searches.get(context.partitions) ?? new PartitionSearch(context, mode);
  searches.set(context.partitions, search);
  return search.find(position, context.ended);
}

class PartitionSearch {
  private readonly index: FileIndex;
  private readonly partitionOf = new Map<string, Partition>();
  private readonly storedByName: Map<string, FilePosition>;
  private readonly claims = new Map<Partition, FilePosition>();
  private readonly owned = new Map<FoundFile, boolean>();
  private readonly warn: Context['warn'];
  private rotated: Set<FoundFile> | undefined;
  private hasWarned = false;

  constructor(
    { partitions, positions, warn }: Context,
    private readonly mode: Mode,
  ) {
    this.warn = warn;
    this.index = new FileIndex(partitions.flat());
    for (const partition of partitions)
      for (const file of partition) this.partitionOf.set(file.path, partition);
    this.storedByName = new Map(positions.map((position) => [position.file, position]));
  }

  async find(position: FilePosition, ended: boolean): Promise<Partition | undefined> {
    this.checkMode(position);
    const file = await this.findFile(position, ended);
    const partition = file && this.partitionOf.get(file.path);
    if (!partition) return undefined;
    const rival = this.claims.get(partition);
    if (!rival || (rival.file === position.file && isSamePlace(rival, position))) {
      this.claims.set(partition, position);
      return partition;
    }
    // Of two equal files one is left, and it does not matter which.
    if (ended && isSamePlace(rival, position)) return undefined;
    throw new MillraceError(
      'SOURCE_CHANGED',
      `"${rival.file}" or "${position.file}" is gone, and "${file.name}" starts like both. Put the file back, or ${START_OVER}`,
    );
  }

  private async findFile(position: FilePosition, ended: boolean): Promise<FoundFile | undefined> {
    const { index } = this;
    const accept = ({ file, verdict }: Match): FoundFile => {
      if (verdict === 'continued' && !position.rotated) throw sourceChanged(verdict, position, file.name);
      return file;
    };
    const named = index.named(position);
    const verdict = await index.check(position);
    if (named && isSameFile(verdict)) return accept({ file: named, verdict });

    const alike = index.namesake(position);
    const namesake = alike && (alike === named || (await this.isFree(alike))) ? alike : undefined;
    const found =
      (namesake?.isFollowed ? await this.findBeside(namesake, position) : undefined) ??
      (await index.findRenamed(position, (file) => this.isFree(file)));
    if (found && basename(found.file.name) !== basename(position.file))
      this.warnOfRename(position, found.file);
    if (found) return accept(found);

    if (namesake && (position.rotated || position.line === 1)) return namesake;
    const isMissed = !ended && !position.rotated && position.line > 1;
    if (isMissed || (verdict !== 'gone' && !this.isRotatedName(named)))
      throw sourceChanged(verdict as Change, position);
    if (this.mode.consecutive) this.checkAllAreNew(position);
    return undefined;
  }

  /** It may as well be a new file that starts the same, such as next month's list of the same payments. */
  private warnOfRename({ file: before, line }: FilePosition, file: FoundFile): void {
    if (this.hasWarned || this.isRotatedName(file)) return;
    this.hasWarned = true;
    const message = `"${file.name}" starts with all ${line - 1} lines that were read from "${before}", so it is taken for that file, renamed, and they are not read again`;
    this.warn(new MillraceError('SOURCE_CHANGED', message));
  }

  /** Looks for a rotated file. One that the paths name is read as itself, and any other by the follower. */
  private async findBeside(followed: FoundFile, position: FilePosition): Promise<Match | undefined> {
    const { LogFolder } = await import('../follow/index.js');
    const match = await new LogFolder(followed).find(position);
    if (!match) return undefined;
    if (!this.partitionOf.has(match.file.path)) return { ...match, file: followed };
    return (await this.isFree(match.file)) ? match : undefined;
  }

  /** Whether no other position has the file, or will have it because it has kept its name. */
  private async isFree(file: FoundFile): Promise<boolean> {
    const partition = this.partitionOf.get(file.path);
    if (partition && this.claims.has(partition)) return false;
    const owner = this.storedByName.get(file.name);
    if (owner && !this.owned.has(file)) this.owned.set(file, isSameFile(await this.index.check(owner)));
    return !this.owned.get(file);
  }

  /** When the oldest rotated file is deleted, the next takes its name. That is no replacement to refuse. */
  private isRotatedName(file: FoundFile | undefined): boolean {
    this.rotated ??= rotatedAmong(this.index.files);
    return file !== undefined && !this.mode.consecutive && this.rotated.has(file);
  }

  private checkMode({ file, index }: FilePosition): void {
    const { consecutive } = this.mode;
    if (consecutive ? index !== undefined || this.index.files.length === 1 : !index) return;
    throw new MillraceError(
      'SOURCE_CHANGED',
      `"${file}" was read ${consecutive ? 'without' : 'with'} the option consecutive. Set it as it was, or ${START_OVER}`,
    );
  }

  /** With the last file of a list gone, only their names can tell that the others were not read. */
  private checkAllAreNew(position: FilePosition): void {
    const key = (name: string): string => `${basename(name)}/${name}`;
    const earlier = position.index && this.index.files.find((file) => key(file.name) <= key(position.file));
    if (!earlier) return;
    throw new MillraceError(
      'SOURCE_CHANGED',
      `"${position.file}" is gone, and as it was the last file read, there is no telling whether "${earlier.name}" is new. ` +
        `Put it back, remove the files that were read before it, or ${START_OVER}`,
    );
  }
}

function isSamePlace(a: FilePosition, b: FilePosition): boolean {
  return a.offset === b.offset && a.head === b.head && a.tail === b.tail;
}
