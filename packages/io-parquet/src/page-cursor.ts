import type { ByteSource } from '@quarrykit/io-core';
import { DICTIONARY_ENCODINGS, PageType, rangeOf, type ColumnChunk } from './footer.js';
import { readInto } from './read-into.js';
import { readStruct, writeStruct, type Layout } from './thrift.js';

interface PageHeader {
  readonly type: number;
  readonly compressedSize: number;
  readonly data?: { readonly valueCount: number; readonly encoding: number };
  readonly dataV2?: { readonly rowCount: number; readonly encoding: number };
}

interface Page {
  readonly bytes: Uint8Array;
  readonly firstRow: number;
  readonly endRow: number;
  readonly needsDictionary: boolean;
}

const layout: Layout = {
  type: 1,
  uncompressedSize: 2,
  compressedSize: 3,
  data: [5, { valueCount: 1, encoding: 2 }],
  dataV2: [
    8,
    { valueCount: 1, nullCount: 2, rowCount: 3, encoding: 4, definitionBytes: 5, repetitionBytes: 6 },
  ],
};

const READ_BYTES = 256 * 1024;
/** Headers are some dozens of bytes, but may hold whole values as statistics. */
const MAX_HEADER_BYTES = 16 * 2 ** 20;

/** Stands for rows that were left out. The decoder skips a page by its header, so this one needs no body. */
function placeholder(rowCount: number): Uint8Array {
  const dataV2 = {
    valueCount: rowCount,
    nullCount: 0,
    rowCount,
    encoding: 0,
    definitionBytes: 0,
    repetitionBytes: 0,
  };
  return writeStruct({ type: PageType.dataV2, uncompressedSize: 0, compressedSize: 0, dataV2 }, layout);
}

/** Walks a column chunk once, from front to back, holding only the pages of the rows last asked for. */
export class PageCursor {
  readonly #source: ByteSource;
  readonly #isRepeated: boolean;
  readonly #bytesPerRow: number;
  readonly #end: number;
  #position: number;
  #unparsed: Uint8Array = new Uint8Array();
  #dictionary: Uint8Array[] = [];
  #pages: Page[] = [];

  constructor(source: ByteSource, chunk: ColumnChunk, rowCount: number, isRepeated: boolean) {
    this.#source = source;
    this.#isRepeated = isRepeated;
    ({ start: this.#position, end: this.#end } = rangeOf(chunk));
    this.#bytesPerRow = Number(chunk.metadata.compressedSize) / rowCount;
  }

  /** A column chunk that holds at least the rows from `start` to `end`, at their own positions. */
  async pagesFor(start: number, end: number): Promise<Uint8Array[]> {
    let row = this.#pages.at(-1)?.endRow ?? 0;
    this.#pages = this.#pages.filter(({ endRow }) => endRow > start);
    if (row < end) await this.#fill(Math.ceil((end - row) * this.#bytesPerRow));
    while (row < end && (this.#unparsed.length > 0 || this.#position < this.#end)) {
      const { header, length } = await this.#readHeader();
      // A version 1 page of lists does not say how many rows it has, so the rest of the chunk stays whole.
      const isUncounted = header.type === PageType.data && this.#isRepeated;
      const bytes = await this.#take(isUncounted ? Infinity : length + header.compressedSize);
      const rows = isUncounted ? Infinity : (header.dataV2?.rowCount ?? header.data?.valueCount ?? 0);
      const needsDictionary =
        isUncounted || DICTIONARY_ENCODINGS.includes((header.dataV2 ?? header.data)?.encoding ?? 0);
      if (header.type === PageType.dictionary) this.#dictionary = [new Uint8Array(bytes)];
      else this.#pages.push({ bytes, firstRow: row, endRow: (row += rows), needsDictionary });
    }
    const skipped = this.#pages[0]?.firstRow ?? 0;
    const pages = this.#pages.map(({ bytes }) => bytes);
    // Once its dictionary is full, a writer goes on without it.
    const dictionary = this.#pages.some(({ needsDictionary }) => needsDictionary) ? this.#dictionary : [];
    return [...dictionary, ...(skipped > 0 ? [placeholder(skipped)] : []), ...pages];
  }

  async #readHeader(): Promise<{ header: PageHeader; length: number }> {
    for (let wanted = 1024; ; wanted *= 4) {
      await this.#fill(wanted);
      try {
        const { struct, length } = readStruct(this.#unparsed, layout);
        const header = struct as PageHeader;
        if (header.compressedSize >= 0) return { header, length };
      } catch {
        // It may only be longer than what has been read.
      }
      if (wanted >= MAX_HEADER_BYTES) throw new Error('a page header is damaged');
    }
  }

  async #take(length: number): Promise<Uint8Array> {
    await this.#fill(length);
    const bytes = this.#unparsed.subarray(0, length);
    this.#unparsed = this.#unparsed.subarray(bytes.length);
    return bytes;
  }

  async #fill(length: number): Promise<void> {
    const missing = length - this.#unparsed.length;
    if (missing <= 0 || this.#position === this.#end) return;
    const start = this.#position;
    this.#position = Math.min(this.#end, start + missing + READ_BYTES);
    const longer = Buffer.allocUnsafe(this.#unparsed.length + this.#position - start);
    longer.set(this.#unparsed);
    await readInto(this.#source, start, longer.subarray(this.#unparsed.length));
    this.#unparsed = longer;
  }
}
