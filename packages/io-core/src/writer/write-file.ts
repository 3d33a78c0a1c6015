import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { copyObject, joinKey } from '@quarrykit/objectstore';
import type { Format } from '../format.js';
import { invalidOption, type JobOptions, locationOf, retried } from '../job.js';
import { Chunker } from './chunker.js';
import { Encoder } from './encoder.js';
import { Intake, type WriterInput } from './intake.js';
import { checkWriterOptions, type EncodingOptions } from './options.js';
import { Spool, Staging } from './staging.js';

export interface WriteFileOptions extends JobOptions, EncodingOptions {}

export interface WrittenFile {
  readonly rowCount: number;
  /** In bytes. */
  readonly size: number;
}

/**
 * Streams data into the one file that `path` names, with no bookkeeping beside it. The file appears, or replaces an
 * older one, only when it is whole. A name that ends in `.gz` asks for gzip.
 */
export async function writeFile(
  format: Format,
  options: WriteFileOptions,
  data: WriterInput,
): Promise<WrittenFile> {
  const { signal, logger, onProgress, path } = options;
  const { store, key } = locationOf(options);
  if (key === '' || path.endsWith('/')) throw invalidOption('path', path, 'the name of a file');
  const compression = options.compression ?? (/\.gz$/i.test(key) ? 'gzip' : undefined);
  checkWriterOptions(format, { path, compression });

  const spool = new Spool();
  const staging = store.localPath
    ? new Staging({ store, prefix: joinKey(posix.dirname(key), `_${randomUUID()}-`), signal })
    : new Staging({ store: await spool.open(), prefix: '_', signal });
  const encoder = new Encoder(format, staging, { compression, signal });
  const chunker = new Chunker(encoder, { chunkSize: Infinity, onProgress });
  const intake = new Intake(format, chunker, options);
  try {
    await intake.add(data);
    const { files, schema } = await intake.finish();
    const { info } = await encoder.merge(files[0]?.pieces ?? [], schema);
    await retried(
      () => copyObject({ store: staging.store, key: info.key }, { store, key }, { signal }),
      options,
    );
    logger?.info('Published', { file: store.locate(key), rows: intake.rowCount });
    return { rowCount: intake.rowCount, size: info.size };
  } finally {
    chunker.destroy();
    await staging.discard();
    await spool.remove();
  }
}
