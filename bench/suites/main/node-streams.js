// A pipeline of Node streams: read, parse and filter, window, consume. Each object that passes between
// them is a whole chunk's array, because a stream's cost for each object would otherwise dominate.
import { Transform, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { OpenWindows } from './open-windows.js';
import { isKept } from './rules.js';
import { lineSplitter, readTextChunks } from './text-chunks.js';

export async function run(path, consume) {
  const splitLines = lineSplitter();
  const parse = new Transform({
    objectMode: true,
    transform(chunk, _encoding, done) {
      const events = splitLines(chunk).map((line) => JSON.parse(line));
      done(null, events.filter(isKept));
    },
  });

  const windows = new OpenWindows();
  const aggregate = new Transform({
    objectMode: true,
    transform(events, _encoding, done) {
      for (const event of events) windows.add(event);
      for (const rows of windows.closeDue()) this.push(rows);
      done();
    },
    flush(done) {
      for (const rows of windows.closeAll()) this.push(rows);
      done();
    },
  });

  const consumer = new Writable({
    objectMode: true,
    write(rows, _encoding, done) {
      consume(rows);
      done();
    },
  });

  await pipeline(readTextChunks(path), parse, aggregate, consumer);
}
