/** Control calls between the calling thread and a worker, over comlink. Records never go this way. */
import type { MessagePort } from 'node:worker_threads';
import { type Endpoint, expose, wrap } from 'comlink';
import { fromParcel, type Parcel, portable, salvage, toParcel } from '../core/parcel.js';

type Outcome = Parcel<{ readonly failed: boolean; readonly value: unknown }>;
type Dispatch = (method: string, args: Parcel<unknown[]>) => Promise<Outcome>;

/** These carry the argument of an `init`, which must arrive whole. The others carry news, which must arrive. */
const EXACT_CALLS = new Set(['spawn', 'start']);

/** Node's MessagePort is an EventTarget, as comlink expects, although its types don't say so. */
function endpoint(port: MessagePort): Endpoint {
  return port as unknown as Endpoint;
}

/** Answers the calls that arrive on `port` with the async methods of `target`. */
export function serve(target: object, port: MessagePort): void {
  const dispatch: Dispatch = async (method, args) => {
    try {
      const values = EXACT_CALLS.has(method) ? fromParcel(args) : salvage(args);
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
      const answer = dispatch(method, toParcel(args));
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
