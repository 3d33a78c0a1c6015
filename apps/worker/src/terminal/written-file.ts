import type { Format } from '@quarrykit/io-core';
import { countOf } from '@quarrykit/objectstore';
import { formatBytes, jsonLine, print, printable } from './output.js';

export function printWrittenFile(
  output: string,
  format: Format,
  { rowCount: rows, size: bytes }: { readonly rowCount: number; readonly size: number },
  asJson: boolean | undefined,
): void {
  if (asJson) print(jsonLine({ output, format: format.name, rows, bytes }));
  else print(`Wrote ${countOf(rows, 'row')} to ${printable(output)} (${formatBytes(bytes)}).`);
}
