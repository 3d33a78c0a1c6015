import type { Kind } from '../report/format.js';

export const kindNames: Record<Kind, string> = {
  Database: 'Database',
  Schema: 'Schema',
  Table: 'Table',
  TablePartition: 'Partition',
  View: 'View',
  MaterialisedView: 'Materialised view',
  Function: 'Function',
  Procedure: 'Procedure',
};

const typeNames = new Map([...Object.entries(kindNames), ['Process', 'Lineage']]);

export const typeLabel = (typeName: string): string => typeNames.get(typeName) ?? typeName;

export const formatCount = (count: number): string => count.toLocaleString('en');

export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatSize(bytes: number): string {
  const options = { notation: 'compact', style: 'unit', unit: 'byte', unitDisplay: 'narrow' } as const;
  return bytes
    .toLocaleString('en', options)
    .replace('BB', 'GB')
    .replace(/(?<=\d)(?=[A-Z])/, ' ');
}

export const formatTime = (iso: string): string =>
  new Date(iso).toLocaleString('en-GB', {
    day: 'numeric',
    month: 'long',
    year: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    timeZoneName: 'short',
  });
