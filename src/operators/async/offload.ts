import { createContext, Script } from 'node:vm';
import { type CallLimits, CallSlots, type Try, timeoutError } from './call-slots.js';
import type { Caller, CallerContext } from './caller.js';

/** The longest timeout that `node:vm` takes. */
const MAX_VM_MS = 2 ** 32 - 1;

/** Turns each record into another by work that is killed at its timeout. */
export function offload<T>(work: (record: T) => unknown, limits: CallLimits, context: CallerContext): Caller {
  const { runApart } = context;
  const call: Try = runApart
    ? (record, attempt, begin) => runApart(record, attempt.signal, begin)
    : inPlace(work as (record: unknown) => unknown, limits.timeoutMs);
  return new CallSlots(call, limits, context);
}

/** No timer can fire while a loop has the thread, but V8 can stop a script, and all that it has called. */
function inPlace(work: (record: unknown) => unknown, timeoutMs: number): Try {
  if (timeoutMs > MAX_VM_MS) return (record) => work(record);
  const script = new Script('run()');
  const globals = createContext({ run: undefined });
  return (record, _attempt, begin) => {
    begin();
    globals.run = () => work(record);
    try {
      return script.runInContext(globals, { timeout: Math.ceil(timeoutMs), displayErrors: false });
    } catch (error) {
      const isTimeout = (error as NodeJS.ErrnoException | null)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      throw isTimeout ? timeoutError(timeoutMs) : error;
    }
  };
}
