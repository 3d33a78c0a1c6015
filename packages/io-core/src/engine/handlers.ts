import type { ObjectLocation } from '@quarrykit/objectstore';
import type { DataframeType } from '../dataframe-type.js';
import type { Filter } from '../filter.js';
import type { Column } from './columns.js';
import type { Reference } from './literal.js';

/** What a frame can be opened as: a backend, or any class that has handlers of its own. */
export type FrameType<Frame = unknown> = DataframeType<Frame> | (abstract new (...args: never[]) => Frame);

export function isBackend<Frame>(type: FrameType<Frame>): type is DataframeType<Frame> {
  return typeof type !== 'function';
}

export interface OpenOptions {
  /** The columns to give, in this order. Default: the declared ones, or else all. */
  readonly columns?: readonly string[];
  /** Keeps the rows that pass every condition. */
  readonly filter?: Filter;
  /** The most rows in a chunk of `iter`. Default: 100,000. */
  readonly chunkSize?: number;
  readonly signal?: AbortSignal;
}

interface Request {
  readonly uri: string;
  readonly format: string | undefined;
  /** The columns that the frame is declared to have. */
  readonly declared: readonly Column[] | undefined;
  readonly signal?: AbortSignal;
  /** The store and key of `uri`, with the engine's settings. Only for a protocol that is a file store. */
  readonly location: () => ObjectLocation;
}

/** For a backend, `columns` includes those of `filter`, and the engine applies both to whatever is decoded. */
export interface DecodeRequest extends Request, OpenOptions {}

/** `uri` is the one that the caller chose, or else a new one under the raw-data prefix. */
export type EncodeRequest = Request;

abstract class Handler<Frame> {
  readonly type: FrameType<Frame>;
  /** Such as `s3`. Without one, the handler serves every protocol. */
  readonly protocol?: string;
  /** Without one, the handler serves every format. */
  readonly format?: string;

  constructor(type: FrameType<Frame>, { protocol, format }: { protocol?: string; format?: string } = {}) {
    this.type = type;
    this.protocol = protocol;
    this.format = format;
  }
}

/** Stores frames of one type. Extend it, or give an object of its shape. */
export abstract class DataFrameEncoder<Frame = unknown> extends Handler<Frame> {
  /** Gives what it knows of the result, with `uri` if it wrote somewhere other than `request.uri`. */
  abstract encode(frame: Frame, request: EncodeRequest): Promise<Partial<Omit<Reference, 'format'>>>;
}

/** Loads frames of one type. Extend it, or give an object of its shape. */
export abstract class DataFrameDecoder<Frame = unknown> extends Handler<Frame> {
  /** The engine cannot look inside a class, so it refuses `columns` and `filter` unless the decoder applies them. */
  declare readonly selects?: boolean;

  /** Gives the whole frame, or streams it in chunks. */
  abstract decode(request: DecodeRequest): Promise<Frame> | AsyncIterable<Frame>;
}
