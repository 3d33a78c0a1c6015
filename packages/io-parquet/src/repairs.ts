/** Corrects footers that the codec would refuse or, worse, misread. */
import { hasKey, rangeOf, type Footer, type RowGroup } from './footer.js';
import { ARROW_SCHEMA } from './file-schema.js';

const INTERVAL = 21;

/** The codec drops the months of an interval. As in pyarrow, it is read as its twelve bytes. */
function withIntervalsAsBytes(footer: Footer): Footer {
  if (hasKey(footer, ARROW_SCHEMA)) return footer;
  const schema = footer.schema.map((element) =>
    element.convertedType === INTERVAL ? { ...element, convertedType: undefined } : element,
  );
  return { ...footer, schema };
}

/** Before 1.2.9, parquet-mr left the dictionary's header out of a chunk's size. It ends where the next begins. */
function withWholeChunks(footer: Footer, footerStart: number): Footer {
  const writer = Buffer.from(footer.createdBy ?? []).toString();
  if (!/^parquet-mr($| version 1\.([01]\.|2\.[0-8]\b))/.test(writer)) return footer;
  const starts = footer.rowGroups.flatMap(({ columns }) => columns.map((chunk) => rangeOf(chunk).start));
  let next = 0;
  const rowGroups = footer.rowGroups.map((group): RowGroup => {
    const columns = group.columns.map((chunk) => {
      const { start, end } = rangeOf(chunk);
      const compressedSize = BigInt(Math.max(end, starts[++next] ?? footerStart) - start);
      return { ...chunk, metadata: { ...chunk.metadata, compressedSize } };
    });
    return { ...group, columns };
  });
  return { ...footer, rowGroups };
}

export function repaired(footer: Footer, footerStart: number): Footer {
  return withIntervalsAsBytes(withWholeChunks(footer, footerStart));
}
