import { sink } from 'millrace';

/** Stands for a database outside the job. `faults` are the calls, counted from 1, that throw. */
export const newLedger = (faults) => ({
  visible: [],
  prepared: new Map(),
  transactions: 0,
  calls: 0,
  faults,
});

/** A two-phase sink that forgives nothing: a handle that it can't honour is an error. */
export function ledgerSink(ledger) {
  const mayFail = () => {
    if (ledger.faults.includes(++ledger.calls)) throw new Error('a passing fault of the ledger');
  };
  return sink({
    open: () => ({ written: [] }),
    write(records, { state }) {
      state.written.push(...records);
      mayFail();
    },
    prepare({ state }) {
      const id = ++ledger.transactions;
      ledger.prepared.set(id, state.written.splice(0));
      mayFail();
      return id;
    },
    commit(id) {
      if (id === ledger.committed) return;
      mayFail();
      if (!ledger.prepared.has(id)) ledger.violation = `transaction ${id} is unknown or was aborted`;
      ledger.visible.push(...(ledger.prepared.get(id) ?? []));
      ledger.prepared.delete(id);
      ledger.committed = id;
    },
    abort({ state }) {
      state.written = [];
      ledger.prepared.clear();
    },
  });
}
