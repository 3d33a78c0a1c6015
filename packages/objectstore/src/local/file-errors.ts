import { hasCode, messageOf, QuarrykitError } from '../errors.js';

const kinds = [
  { codes: ['EACCES', 'EPERM', 'EROFS'], code: 'ACCESS_DENIED', advice: 'Check its permissions.' },
  { codes: ['ENOSPC', 'EDQUOT', 'EFBIG'], code: 'STORE_FULL', advice: 'Free some space, then try again.' },
  { codes: ['ENAMETOOLONG'], code: 'INVALID_KEY', advice: 'Choose a shorter name.' },
  {
    codes: ['EISDIR', 'ENOTDIR', 'EEXIST', 'ENOTEMPTY'],
    code: 'INVALID_KEY',
    advice: 'One name cannot be both a file and a folder: choose another.',
  },
];

/** Puts a failed system call in the store's terms. Any other error comes back as it is. */
export function fileError(action: string, path: string, cause: unknown): unknown {
  if (!(cause instanceof Error && 'syscall' in cause)) return cause;
  const kind = kinds.find(({ codes }) => hasCode(cause, ...codes));
  const message = `Could not ${action} ${path} (${messageOf(cause).split(',')[0]}). ${kind?.advice ?? 'Check the disk, then try again.'}`;
  return new QuarrykitError(kind?.code ?? 'STORE_UNAVAILABLE', message, { cause, retryable: !kind });
}
