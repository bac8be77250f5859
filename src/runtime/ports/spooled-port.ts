import type { Records } from '../../mailbox/records.js';
import type { Outcome, Port, PortSetup } from './port.js';
import { Spool } from './spool.js';

/** What outputs and live outputs share: records wait in a spool until `delivery` lets them go. */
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

  write(records: Records): void {
    this.spool.write(records);
    if (this.setup.releasesAtOnce) {
      this.prepare();
      this.commit();
    }
  }

  prepare(): void {
    this.spool.prepare();
  }

  commit(): void {
    this.spool.release();
    if (this.spool.releasedRecords > 0) this.onNews();
  }

  rollBack(): void {
    this.spool.rollBack();
  }

  end(outcome: Outcome): void {
    this.outcome = outcome;
    if (outcome.error?.code === 'ABORTED') this.spool.clear();
    else this.spool.rollBack();
    this.onNews();
  }
}
