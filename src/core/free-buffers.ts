import { MessageChannel, type MessagePort } from 'node:worker_threads';

/** Smaller ones are not worth the call, and may be slices of Node's shared pool. */
const MIN_BYTES = 16 * 1024;

let closedPort: MessagePort | undefined;

/**
 * Gives back the memory of buffers now, and leaves them empty. Left to itself, V8 lets some 64 MiB of
 * dead buffers pile up before it runs the full collection that would find them.
 *
 * @example
 * freeBuffers(log.chunks); // nothing may read them after this
 */
export function freeBuffers(views: readonly Uint8Array[]): void {
  const owners = views.filter(({ length, buffer }) => length >= MIN_BYTES && length === buffer.byteLength);
  if (owners.length === 0) return;
  if (!closedPort) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  // What is moved into a message that goes nowhere is freed with it.
  closedPort.postMessage(
    null,
    owners.map(({ buffer }) => buffer as ArrayBuffer),
  );
}
