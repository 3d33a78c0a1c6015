import type { Format } from '@quarrykit/io-core';
import { decode, decodeRows } from './read/decode.js';
import { encode, encodeRows } from './write/encode.js';

/** JSON Lines. It also reads an array of objects and objects laid out over many lines, all of them gzipped or not. */
export const jsonl = {
  name: 'jsonl',
  extensions: ['.json', '.jsonl', '.ndjson', '.json.gz', '.jsonl.gz', '.ndjson.gz'],
  compressions: ['none', 'gzip'],
  decode,
  decodeRows,
  encode,
  encodeRows,
} as const satisfies Format;
