import type { VNode } from 'preact';

const frame =
  'M3.5 2.5h9a1.5 1.5 0 0 1 1.5 1.5v8a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 12V4a1.5 1.5 0 0 1 1.5-1.5z';
const eye = 'M1.5 8C3 5.2 5.2 3.7 8 3.7s5 1.5 6.5 4.3C13 10.8 10.8 12.3 8 12.3S3 10.8 1.5 8z';
const circle = (x: number, y: number, r: number): string =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** Strokes on a grid of 16. */
const shapes = {
  Database: 'M3 4c0-2.7 10-2.7 10 0S3 6.7 3 4v8c0 2.7 10 2.7 10 0V4M3 8c0 2.7 10 2.7 10 0',
  Schema:
    'M2 4.5A1.5 1.5 0 0 1 3.5 3h2.7l1.5 2h4.8A1.5 1.5 0 0 1 14 6.5v5a1.5 1.5 0 0 1-1.5 1.5h-9A1.5 1.5 0 0 1 2 11.5z',
  Table: `${frame}M2 6.2h12M6.2 6.2v7.3`,
  TablePartition: `${frame}M2 6.2h12M2 9.8h12`,
  View: eye + circle(8, 8, 1.8),
  MaterialisedView: eye + circle(8, 8, 1.8) + circle(8, 8, 0.6),
  Function: 'M12 3c-2.5-1-3.3.5-3.7 3l-.7 4c-.4 2.5-1.1 4-3.6 3M5.5 6.8h5.5',
  Procedure: 'M4.5 3v10l8-5z',
  Column: `${frame}M6 2.5v11M10 2.5v11`,
  key: `${circle(5, 11, 2.7)}M7 9l6.5-6.5M11 5l2 2`,
  link: 'M4 12l8-8M6 4h6v6',
  home: 'M2.5 2.5h4.3v4.3H2.5zM9.2 2.5h4.3v4.3H9.2zM2.5 9.2h4.3v4.3H2.5zM9.2 9.2h4.3v4.3H9.2z',
  changes: 'M8 2v7M4.5 5.5h7M4.5 13h7',
  search: `${circle(7, 7, 4.5)}M10.5 10.5L14 14`,
  theme: `${circle(8, 8, 6)}M8 2v12M8 5.5l2.7-2.7M8 9l4.7-4.7M8 12.5l5.8-5.8`,
  menu: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  chevron: 'M6.5 4.5L10 8l-3.5 3.5',
  logo: 'M2 3.5h3.5M2 8h7.5M2 12.5h12',
};

export type IconName = keyof typeof shapes;

export function Icon({
  name,
  label,
  ...position
}: {
  name: IconName;
  label?: string;
  x?: number;
  y?: number;
}): VNode {
  return (
    <svg
      class={`icon icon-${name}`}
      viewBox="0 0 16 16"
      width="16"
      height="16"
      role={label ? 'img' : undefined}
      aria-hidden={!label}
      {...position}
    >
      {label && <title>{label}</title>}
      <path d={shapes[name]} />
    </svg>
  );
}
