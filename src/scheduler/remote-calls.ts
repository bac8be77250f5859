/** Control calls between the calling thread and a worker, over comlink. Records never go this way. */
import type { MessagePort } from 'node:worker_threads';
import { type Endpoint, expose, wrap } from 'comlink';
import { MillraceError, messageOf } from '../core/errors.js';
import { fromParcel, type Parcel, portable, salvage, toParcel } from '../core/parcel.js';

type Outcome = Parcel<{ readonly failed: boolean; readonly value: unknown }>;
type Dispatch = (method: string, args: Parcel<unknown[]>) => Promise<Outcome>;

/** The calls that carry the argument of an `init`, and its place. It must arrive whole; news must only arrive. */
const INIT_ARGUMENT_AT: Readonly<Record<string, number>> = { start: 1, spawn: 3 };

function packArguments(method: string, args: unknown[]): Parcel<unknown[]> {
  try {
    // Checked by itself first, so that the error names a field of the user's value and not of this call.
    if (method in INIT_ARGUMENT_AT) toParcel(args[INIT_ARGUMENT_AT[method]]);
  } catch (error) {
    throw new MillraceError('NOT_CLONEABLE', `spawn: the argument can't cross threads: ${messageOf(error)}`);
  }
  return toParcel(args);
}

/** Node's MessagePort is an EventTarget, as comlink expects, although its types don't say so. */
function endpoint(port: MessagePort): Endpoint {
  return port as unknown as Endpoint;
}

/** Answers the calls that arrive on `port` with the async methods of `target`. */
export function serve(target: object, port: MessagePort): void {
  const dispatch: Dispatch = async (method, args) => {
    try {
      const values = method in INIT_ARGUMENT_AT ? fromParcel(args) : salvage(args);
      const value: unknown = await Reflect.apply(Reflect.get(target, method), target, values);
      return toParcel({ failed: false, value });
    } catch (error) {
      return toParcel({ failed: true, value: portable(error) });
    }
  };
  expose(dispatch, endpoint(port));
}

/** The object served on the other side of `port`. Once `lost` is aborted, all calls reject with its reason. */
export function remote<Target extends object>(port: MessagePort, lost?: AbortSignal): Target {
  const dispatch = wrap<Dispatch>(endpoint(port));
  const pending = new Set<(error: unknown) => void>();
  lost?.addEventListener('abort', () => {
    for (const reject of pending) reject(lost.reason);
  });

  const call = (method: string, args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      lost?.throwIfAborted();
      const answer = dispatch(method, packArguments(method, args));
      pending.add(reject);
      answer
        .then((outcome) => {
          const { failed, value } = salvage(outcome);
          (failed ? reject : resolve)(value);
        })
        .catch(reject)
        .finally(() => pending.delete(reject));
    });

  return new Proxy({} as Target, {
    // Without the exception for `then`, a promise would take this object for another promise.
    get: (_, method: string) => (method === 'then' ? undefined : (...args: unknown[]) => call(method, args)),
  });
}
