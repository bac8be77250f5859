import type { Records } from '../../mailbox/records.js';
import type { PortState } from '../../state/commits/commit.js';
import type { Outcome, Port, PortSetup } from './port.js';
import { Spool } from './spool.js';

/** A port whose records wait in a spool until `delivery` lets them go. */
export abstract class SpooledPort implements Port {
  protected readonly spool: Spool;
  protected outcome: Outcome | undefined;

  constructor(protected readonly setup: PortSetup) {
    this.spool = new Spool(setup.tuning.spillRecords);
  }

  /** There are released records, or the job has ended. */
  protected abstract onNews(): void;

  get wantsCommit(): boolean {
    return this.spool.openRecords >= this.setup.tuning.outputRecords;
  }

  begin(_saved: PortState): void | Promise<void> {
    this.spool.rollBack();
  }

  write(records: Records): void {
    this.hold(records, undefined);
  }

  prepare(): void {
    this.spool.prepare();
  }

  commit(_epoch: number, _isLast: boolean): void | Promise<void> {
    this.release();
  }

  end(outcome: Outcome): void {
    this.outcome = outcome;
    if (outcome.error?.code === 'ABORTED') this.spool.clear();
    else this.spool.rollBack();
    this.onNews();
  }

  protected hold(records: Records, number: number | undefined): void {
    this.spool.write(records, number);
    if (!this.setup.releasesAtOnce) return;
    this.spool.prepare();
    this.release();
  }

  protected release(): void {
    this.spool.release();
    if (this.spool.releasedRecords > 0) this.onNews();
  }
}
