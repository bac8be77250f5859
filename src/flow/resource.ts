import { MillraceError } from '../core/errors.js';
import type { GraphResource } from '../plan/graph.js';

/** What `flow.resource` gives. Callbacks read `value` each time that they run. */
export interface Resource<T> {
  readonly value: T;
}

const NOT_OPEN =
  "resource: value can be read only in an operator's callback, while the job runs. It is not open in the " +
  'builder, nor in a sink or a function source, which run on the calling thread';

/** Each thread runs the builder for itself, and so has a resource of its own. */
export function threadResource<T>(
  open: () => T,
  close: ((value: Awaited<T>) => unknown) | undefined,
): { handle: Resource<Awaited<T>>; resource: GraphResource } {
  let opened: { readonly value: Awaited<T> } | undefined;
  return {
    handle: {
      get value() {
        if (!opened) throw new MillraceError('INVALID_PLAN', NOT_OPEN);
        return opened.value;
      },
    },
    resource: {
      async open() {
        opened = { value: await open() };
      },
      async close() {
        const last = opened;
        opened = undefined;
        if (last) await close?.(last.value);
      },
    },
  };
}
