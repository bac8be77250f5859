// Stands in for node:fs/promises: one folder, which can fail at any call and forget what was not synced.
import { basename } from 'node:path';

export const FOLDER = '/out';
const fail = (code) => Object.assign(new Error(code), { code });

function writeInto(bytes, position, more) {
  const grown = Buffer.alloc(Math.max(bytes.length, position + more.length));
  bytes.copy(grown);
  more.copy(grown, position);
  return grown;
}

class MemoryDisk {
  /** `random(n)` gives a whole number below `n`. */
  reset(random, files = {}) {
    this.random = random;
    this.names = new Map();
    this.inodes = 0;
    for (const [name, text] of Object.entries(files)) this.names.set(name, this.#file(Buffer.from(text)));
    this.syncedNames = new Map(this.names);
    this.unsyncedNames = [];
    this.calls = [];
    this.openFiles = 0;
    this.callsLeft = Infinity;
    this.isDead = false;
    this.afterChange = () => {};
  }

  /** After `calls` more calls, the process dies (`'DEAD'`), or one call fails with `code`. */
  failAfter(calls, code) {
    this.callsLeft = calls;
    this.code = code;
  }

  restart({ powerLoss }) {
    this.isDead = false;
    this.callsLeft = Infinity;
    this.openFiles = 0;
    if (!powerLoss) return;
    // Each change of a name survives or not by itself, which is worse than any journal.
    for (const change of this.unsyncedNames.splice(0)) if (this.random(2)) change(this.syncedNames);
    this.names = new Map(this.syncedNames);
    for (const file of this.names.values()) {
      for (const change of file.unsynced.splice(0)) file.synced = change(file.synced);
      file.bytes = file.synced;
    }
  }

  files() {
    return Object.fromEntries(Array.from(this.names, ([name, { bytes }]) => [name, String(bytes)]));
  }

  #file(bytes) {
    return { bytes, synced: bytes, unsynced: [], ino: ++this.inodes };
  }

  #call(name, beforeFailing) {
    this.calls.push(name);
    if (this.isDead) throw fail('DEAD');
    if (this.callsLeft-- !== 0) return;
    beforeFailing?.();
    this.isDead = this.code === 'DEAD';
    throw fail(this.code);
  }

  #find(path) {
    const file = this.names.get(basename(path));
    if (!file) throw fail('ENOENT');
    return file;
  }

  #changeNames(change) {
    change(this.names);
    this.unsyncedNames.push(change);
    this.afterChange();
  }

  #write(file, position, bytes) {
    file.bytes = writeInto(file.bytes, position, bytes);
    file.unsynced.push((old) => {
      // Some of it reaches the disk, perhaps not its start, and the new length may or may not.
      const end = this.random(bytes.length + 1);
      const begin = this.random(2) * this.random(end + 1);
      const torn = writeInto(old, position + begin, bytes.subarray(begin, end));
      return [old, torn, writeInto(torn, position + bytes.length, Buffer.alloc(0))][this.random(3)];
    });
    this.afterChange();
  }

  #truncate(file, size) {
    file.bytes = file.bytes.subarray(0, size);
    file.unsynced.push((old) => (this.random(2) ? old : old.subarray(0, size)));
  }

  #opened(methods) {
    this.openFiles++;
    return { ...methods, close: async () => void this.openFiles-- };
  }

  #openFolder(path) {
    return this.#opened({
      sync: async () => {
        this.#call('sync');
        if (path !== FOLDER) return;
        this.syncedNames = new Map(this.names);
        this.unsyncedNames = [];
      },
    });
  }

  #openFile(file) {
    return this.#opened({
      read: async (into, offset, length, position) => {
        this.#call('read');
        return { bytesRead: file.bytes.subarray(position, position + length).copy(into, offset) };
      },
      write: async (from, offset, length, position) => {
        const write = (count) =>
          this.#write(file, position, Buffer.from(from.subarray(offset, offset + count)));
        this.#call('write', () => write(this.random(length + 1)));
        const bytesWritten = this.random(8) === 7 ? 1 + this.random(length) : length;
        write(bytesWritten);
        return { bytesWritten };
      },
      truncate: async (size) => {
        this.#call('truncate');
        this.#truncate(file, size);
      },
      datasync: async () => {
        this.#call('datasync');
        file.synced = file.bytes;
        file.unsynced = [];
      },
    });
  }

  api = {
    mkdir: async () => this.#call('mkdir'),
    realpath: async (path) => path,
    readdir: async () => {
      this.#call('readdir');
      return [...this.names.keys()];
    },
    lstat: async (path) => {
      this.#call('lstat');
      const { bytes, ino } = this.#find(path);
      return { size: bytes.length, ino, isFile: () => true, isDirectory() {}, isSymbolicLink() {} };
    },
    readFile: async (path) => {
      this.#call('readFile');
      return String(this.#find(path).bytes);
    },
    unlink: async (path) => {
      this.#call('unlink');
      this.#find(path);
      this.#changeNames((names) => names.delete(basename(path)));
    },
    rename: async (from, to) => {
      this.#call('rename');
      const file = this.#find(from);
      this.#changeNames((names) => names.set(basename(to), file).delete(basename(from)));
    },
    open: async (path, flags) => {
      this.#call('open');
      if (FOLDER.startsWith(path)) return this.#openFolder(path);
      if (flags.startsWith('w') && !this.names.has(basename(path))) {
        const file = this.#file(Buffer.alloc(0));
        this.#changeNames((names) => names.set(basename(path), file));
      } else if (flags === 'wx') throw fail('EEXIST');
      else if (flags === 'w') this.#truncate(this.#find(path), 0);
      return this.#openFile(this.#find(path));
    },
  };
}

export const disk = new MemoryDisk();
