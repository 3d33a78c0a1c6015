/** Frames from anything but files: a wrapped value, or a decoder's chunks. */
import { QuarrykitError } from '@quarrykit/objectstore';
import type { RecordBatch } from 'apache-arrow';
import { Selection } from '../reader/selection.js';
import type { Reading, Wrapped } from './data-frame.js';
import {
  type DataFrameDecoder,
  type DecodeRequest,
  type FrameType,
  isBackend,
  type OpenOptions,
} from './handlers.js';
import { withoutPassword } from './literal.js';
import { chunksOf, conform, scanOf } from './scans.js';

type Chunks = () => Iterable<unknown> | AsyncIterable<unknown>;

type Options = OpenOptions & Pick<DecodeRequest, 'declared'>;

const nothingToClose = { [Symbol.asyncDispose]: () => Promise.resolve() };

function converted<Frame>(
  chunks: Chunks,
  [from, to]: [FrameType, FrameType<Frame>],
  place: string,
  options: Options,
): Reading<Frame> {
  if (!isBackend(from) || !isBackend(to)) {
    const message = `Cannot open ${place}, which is ${from.name}, as ${to.name}: only backends convert to each other. Store it with toLiteral, and register a decoder for ${to.name}.`;
    throw new QuarrykitError('NO_HANDLER', message);
  }
  const batches = async function* (): AsyncGenerator<RecordBatch> {
    for await (const chunk of chunks()) yield* from.toBatches(chunk);
  };
  const scan = scanOf(() => conform(batches(), place, options));
  return { ...nothingToClose, read: () => to.from(scan), readBatches: () => chunksOf(scan, to, options) };
}

/** The chunks of a class, which the engine can neither cut nor join. */
function opaque<Frame>(chunks: Chunks, type: FrameType<Frame>, place: string): Reading<Frame> {
  async function* readBatches(): AsyncGenerator<Frame> {
    yield* chunks() as AsyncIterable<Frame>;
  }
  const read = async (): Promise<Frame> => {
    const frames = [];
    for await (const frame of readBatches()) if (frames.push(frame) > 1) break;
    if (frames.length === 1) return frames[0]!;
    const message = `The decoder gives ${place} in chunks of ${type.name}, which cannot be joined. Read it with iter().`;
    throw new QuarrykitError('NO_HANDLER', message);
  };
  return { ...nothingToClose, read, readBatches };
}

function refuseSelection(type: FrameType, { columns, filter }: OpenOptions): void {
  if (!columns && !filter?.length) return;
  const message = `columns and filter cannot be applied to ${type.name}. That takes a backend, or a decoder that applies them and sets \`selects\`.`;
  throw new QuarrykitError('INVALID_OPTION', message);
}

export function readValue<Frame>(
  from: Wrapped,
  type: FrameType<Frame>,
  options: OpenOptions,
): Reading<Frame> {
  const [chunks, place] = [() => [from.value], `the ${from.type.name} frame`];
  if (isBackend(type) || from.type !== type)
    return converted(chunks, [from.type, type], place, { ...options, declared: from.columns });
  refuseSelection(type, options);
  return opaque(chunks, type, place);
}

export function readDecoded<Frame>(
  decoder: DataFrameDecoder,
  type: FrameType<Frame>,
  request: DecodeRequest,
): Reading<Frame> {
  const place = withoutPassword(request.uri);
  const columns = isBackend(type) ? new Selection(request).needed : request.columns;
  async function* chunks(): AsyncGenerator {
    const decoded = decoder.decode({ ...request, columns });
    if ('then' in decoded) yield await decoded;
    else yield* decoded;
  }
  if (isBackend(type)) {
    // A decoder may leave out declared columns that were not asked for.
    const declared = request.declared?.filter(({ name }) => columns?.includes(name) ?? true);
    return converted(chunks, [decoder.type, type], place, { ...request, declared });
  }
  if (!decoder.selects) refuseSelection(type, request);
  return opaque(chunks, type, place);
}
