import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { open } from '../database/open.js';
import { newFolder } from '../engine/folders.js';

export const jsonLines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

export function folderOf(files) {
  const folder = newFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A database beside some files. In its statements, `~` stands for their folder. */
export async function withFiles(files, options) {
  const folder = folderOf(files);
  const { db, rows, failure } = await open('', options);
  const placed = (text) => text.replaceAll('~', folder);
  return {
    db,
    folder,
    rows: (text) => rows(placed(text)),
    types: async (text) => (await db.query(placed(text))).columns.map(({ name, type }) => `${name} ${type}`),
    failure: (text) => failure(placed(text)),
    read: (name) => readFileSync(join(folder, name), 'utf8'),
  };
}
