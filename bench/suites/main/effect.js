// An Effect stream over a file stream. It moves a chunk's lines as one array through `map` and `filter`,
// and `mapAccumArray` holds the windows, so no effect is run for a single line.
import { Effect, Stream } from 'effect';
import { OpenWindows } from './open-windows.js';
import { isKept } from './rules.js';
import { readTextChunks } from './text-chunks.js';

export function run(path, consume) {
  return Stream.fromAsyncIterable(readTextChunks(path), (error) => error).pipe(
    Stream.splitLines,
    Stream.map((line) => JSON.parse(line)),
    Stream.filter(isKept),
    Stream.mapAccumArray(
      () => new OpenWindows(),
      (windows, events) => {
        for (const event of events) windows.add(event);
        return [windows, windows.closeDue()];
      },
      { onHalt: (windows) => windows.closeAll() },
    ),
    Stream.runForEach((rows) => Effect.sync(() => consume(rows))),
    Effect.runPromise,
  );
}
