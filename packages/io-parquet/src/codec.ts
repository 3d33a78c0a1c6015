/** Everything that runs in parquet-wasm: small Parquet files to Arrow buffers, and Arrow IPC streams to files. */
import { createRequire } from 'node:module';
import type * as ParquetWasm from 'parquet-wasm/node';
import { copyArray, type RawArray, type Shape } from './c-data.js';

type Wasm = typeof ParquetWasm;

/** WebAssembly memory never shrinks, so an instance that has grown past this is replaced. */
const MAX_IDLE_BYTES = 256 * 2 ** 20;

let instance: Wasm | undefined;

/** An instance of our own, which nothing else holds and so can be dropped. */
function load(): Wasm {
  const require = createRequire(import.meta.url);
  const path = require.resolve('parquet-wasm/node');
  const wasm = require(path) as Wasm;
  Reflect.deleteProperty(require.cache, path);
  return wasm;
}

function memoryOf(wasm: Wasm): DataView {
  return new DataView((wasm.wasmMemory() as { buffer: ArrayBuffer }).buffer);
}

/** A failure may leave memory unfreed or, after a panic, inconsistent. Dropping the instance cures both. */
function withWasm<Result>(work: (wasm: Wasm) => Result): Result {
  const wasm = instance ?? load();
  instance = undefined;
  const result = work(wasm);
  if (memoryOf(wasm).byteLength <= MAX_IDLE_BYTES) instance = wasm;
  return result;
}

export function decodeSchema(file: Uint8Array): Uint8Array {
  return withWasm((wasm) => wasm.readSchema(file).intoIPCStream());
}

export interface DecodeTask {
  readonly bytes: Uint8Array;
  /** The first row to decode, and how many. */
  readonly offset: number;
  readonly limit: number;
  readonly batchSize: number;
  /** Of a batch, as a struct of its columns. */
  readonly shape: Shape;
}

export function decodeFile({ bytes, shape, ...options }: DecodeTask): RawArray[] {
  return withWasm((wasm) => {
    const batches = wasm.readParquet(bytes, options).intoFFI();
    const copies = Array.from(batches.arrayAddrs(), (address) => copyArray(memoryOf(wasm), address, shape));
    batches.free();
    return copies;
  });
}

export const codecs = {
  snappy: 'SNAPPY',
  zstd: 'ZSTD',
  gzip: 'GZIP',
  brotli: 'BROTLI',
  lz4: 'LZ4_RAW',
  none: 'UNCOMPRESSED',
} as const;

/** Past this, values seldom repeat enough to repay their hashing. The default, 1 MB, is slower and no smaller. */
const MAX_DICTIONARY_BYTES = 128 * 1024;

export interface EncodeTask {
  readonly bytes: Uint8Array;
  readonly compression: keyof typeof codecs;
  /** The columns to write without a dictionary. */
  readonly plain: readonly string[] | 'all';
  readonly writeStatistics: boolean;
}

export function encodeFile({ bytes, compression, plain, writeStatistics }: EncodeTask): Uint8Array {
  return withWasm((wasm) => {
    let properties = new wasm.WriterPropertiesBuilder()
      .setCompression(wasm.Compression[codecs[compression]])
      .setStatisticsEnabled(wasm.EnabledStatistics[writeStatistics ? 'Chunk' : 'None'])
      .setDictionaryPageSizeLimit(MAX_DICTIONARY_BYTES);
    if (plain === 'all') properties = properties.setDictionaryEnabled(false);
    else for (const name of plain) properties = properties.setColumnDictionaryEnabled(name, false);
    return wasm.writeParquet(wasm.Table.fromIPCStream(bytes), properties.build());
  });
}
