import { MillraceError, messageOf } from './errors.js';

const FULL = new Set(['ENOSPC', 'EDQUOT', 'EFBIG']);

/** What the file system threw, as an error of ours. `action` completes "can't …", and names the path. */
export function storageError(action: string, cause: unknown): MillraceError {
  if (cause instanceof MillraceError) return cause;
  return FULL.has((cause as NodeJS.ErrnoException | undefined)?.code ?? '')
    ? new MillraceError('DISK_FULL', `can't ${action}: the disk is full (${messageOf(cause)})`, { cause })
    : new MillraceError('STORAGE_FAILED', `can't ${action}: ${messageOf(cause)}`, { cause });
}

export function isStorageError(thrown: unknown): boolean {
  return thrown instanceof MillraceError && (thrown.code === 'DISK_FULL' || thrown.code === 'STORAGE_FAILED');
}
