import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nanoid } from 'nanoid/non-secure';

export interface Extent {
  readonly start: number;
  readonly length: number;
}

/** Closes the file of an output that was dropped before it was read to the end. */
const abandoned = new FinalizationRegistry<number>((descriptor) => closeSync(descriptor));

/** A temporary file with no name, so that nothing is left behind however the process ends. */
export class SpillFile {
  private readonly descriptor: number;
  private size = 0;

  constructor() {
    const path = join(tmpdir(), `millrace-${nanoid()}`);
    this.descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    abandoned.register(this, this.descriptor, this);
  }

  append(bytes: Uint8Array): Extent {
    const start = this.size;
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(this.descriptor, bytes, done, bytes.length - done, start + done);
    }
    this.size += bytes.length;
    return { start, length: bytes.length };
  }

  read({ start, length }: Extent): Uint8Array {
    const bytes = new Uint8Array(length);
    readSync(this.descriptor, bytes, 0, length, start);
    return bytes;
  }

  close(): void {
    abandoned.unregister(this);
    closeSync(this.descriptor);
  }
}
