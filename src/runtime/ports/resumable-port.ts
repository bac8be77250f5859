import { MillraceError, messageOf } from '../../core/errors.js';
import { toParcel } from '../../core/parcel.js';
import type { Records } from '../../mailbox/records.js';
import type { PortState, Unread } from '../../state/commits/commit.js';
import type { PortStorage } from './port.js';
import { SpooledPort } from './spooled-port.js';
import { UnreadLog } from './unread-log.js';

/**
 * What outputs and plain sinks share: one reader, which must get every record. With a `stateDir`, the
 * batches that it has not finished are part of each commit, and come first after a restart.
 */
export abstract class ResumablePort extends SpooledPort {
  isCancelled = false;
  protected log: UnreadLog | undefined;
  private unread: Unread | undefined;

  get isFull(): boolean {
    return this.spool.releasedRecords >= this.setup.tuning.outputRecords;
  }

  async restore({ unread }: PortState, { store }: PortStorage): Promise<void> {
    if (!store.cursors) return;
    this.spool.clear();
    this.log = new UnreadLog(store, this.setup.tuning.outputLogBytes, unread);
    if (this.isCancelled) return;
    const { readLog } = await this.setup.executor.track(import('../../state/commits/log-file.js'));
    for (const { records, number } of this.log.unfinished(readLog)) this.spool.write(records, number);
    this.spool.prepare();
    this.release();
  }

  override begin(saved: PortState): void | Promise<void> {
    this.spool.rollBack();
    this.log?.rollBack(saved.unread);
  }

  override write(records: Records): void {
    const number = this.log && this.keep(this.log, records);
    if (!this.isCancelled) this.hold(records, number);
  }

  override prepare(): void {
    super.prepare();
    this.unread = this.log?.cut();
  }

  save(): PortState {
    return { unread: this.unread };
  }

  private keep(log: UnreadLog, records: Records): number {
    try {
      return log.add(records.length, records.encode());
    } catch (error) {
      const cause = firstRefusal(records) ?? error;
      const message = `a record of "${this.setup.name}" can't be saved in the stateDir: ${messageOf(cause)}`;
      throw new MillraceError('NOT_CLONEABLE', message, { cause });
    }
  }
}

/** The error of the first record alone, which names its field and not its place in a batch. */
function firstRefusal(records: Records): unknown {
  try {
    for (const record of records.items) toParcel(record);
  } catch (error) {
    return error;
  }
}
