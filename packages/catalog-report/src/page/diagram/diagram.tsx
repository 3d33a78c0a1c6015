import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Target } from '../../report/format.js';
import { Icon } from '../icon.js';
import { useModel, type Model } from '../model.js';
import { Section } from '../parts.js';
import { linkTo } from '../route.js';
import { countOf } from '../words.js';
import type { Graph } from './graphs.js';
import { draw, headHeight, rowHeight, type Box } from './layout.js';

const widestText = 220;
const canvas = document.createElement('canvas').getContext('2d')!;

/** The fonts of diagram.css. */
const fonts = {
  name: ['600 13px', '--sans'],
  place: ['11px', '--sans'],
  column: ['12px', '--mono'],
} as const;

/** A text cut to fit a box, and its width. */
function fit(whole: string, font: keyof typeof fonts): { text: string; width: number } {
  const [size, family] = fonts[font];
  canvas.font = `${size} ${getComputedStyle(document.body).getPropertyValue(family)}`;
  const { width } = canvas.measureText(whole);
  if (width <= widestText) return { text: whole, width };
  return {
    text: `${whole.slice(0, Math.floor((whole.length * widestText) / width) - 2)}…`,
    width: widestText,
  };
}

function labelsOf(model: Model, target: Target): { name: string; place: string } {
  if (typeof target === 'string') return { name: target, place: 'Not in this run' };
  const { name, parent } = model.item(target);
  return { name, place: model.item(parent!).name };
}

function Card({
  box,
  isCurrent,
  onPoint,
}: {
  box: Box;
  isCurrent: boolean;
  onPoint: (target?: Target) => void;
}): VNode {
  const model = useModel();
  const { target, rows, x, y, width, height } = box;
  const item = typeof target === 'number' ? model.item(target) : undefined;
  const { name, place } = labelsOf(model, target);
  const card = (
    <g
      class={`box ${isCurrent ? 'current' : item ? '' : 'absent'}`}
      transform={`translate(${x - width / 2} ${y - height / 2})`}
      onPointerEnter={() => onPoint(target)}
      onPointerLeave={() => onPoint()}
    >
      <title>{name}</title>
      <rect width={width} height={height} rx={8} />
      <Icon name={item?.kind ?? 'Table'} x={12} y={15} />
      <text class="name" x={36} y={21}>
        {fit(name, 'name').text}
      </text>
      <text class="place" x={36} y={35}>
        {fit(place, 'place').text}
      </text>
      {rows.length > 0 && <path class="rule" d={`M1 ${headHeight}H${width - 1}`} />}
      {rows.map((row, index) => (
        <text key={row} class="column" x={12} y={headHeight + 19 + index * rowHeight}>
          {fit(row, 'column').text}
        </text>
      ))}
    </g>
  );
  return item && !isCurrent ? (
    <a href={linkTo(item.path)} aria-label={name}>
      {card}
    </a>
  ) : (
    card
  );
}

function Picture({ graph, current }: { graph: Graph; current: number | undefined }): VNode {
  const model = useModel();
  const [pointed, setPointed] = useState<Target>();
  const frame = useRef<HTMLDivElement>(null);
  const { width, height, boxes, lines } = useMemo(() => {
    return draw(graph.connections, (target, rows) => {
      const { name, place } = labelsOf(model, target);
      const head = Math.max(fit(name, 'name').width, fit(place, 'place').width) + 52;
      return Math.ceil(Math.max(136, head, ...rows.map((row) => fit(row, 'column').width + 24)));
    });
  }, []);

  // A picture that is wider than the screen starts with its subject in sight.
  useLayoutEffect(() => {
    const element = frame.current!;
    const x = boxes.find(({ target }) => target === current)?.x ?? 0;
    element.scrollLeft = (x / width) * element.scrollWidth - element.clientWidth / 2;
  }, []);

  return (
    <div ref={frame} class="diagram">
      <svg
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: `${width}px`, minWidth: `${width * 0.75}px` }}
      >
        <marker id="many" overflow="visible" markerUnits="userSpaceOnUse" orient="auto">
          <path d="M0-5L-9 0L0 5" />
        </marker>
        <marker id="arrow" overflow="visible" markerUnits="userSpaceOnUse" orient="auto">
          <path d="M-7-4L-1 0L-7 4" />
        </marker>
        {lines.map(({ connection: { from, to, key }, path }, index) => (
          <path
            key={index}
            class={pointed === from || pointed === to ? 'line lit' : 'line'}
            d={path}
            marker-end={key ? 'url(#many)' : 'url(#arrow)'}
          >
            {key?.name && <title>{key.name}</title>}
          </path>
        ))}
        {boxes.map((box, index) => (
          <Card key={index} box={box} isCurrent={box.target === current} onPoint={setPointed} />
        ))}
      </svg>
    </div>
  );
}

/** Nothing, when the graph is empty. */
export function Diagram({
  title,
  graph,
  current,
}: {
  title: string;
  graph: Graph;
  current?: number;
}): VNode | null {
  if (graph.connections.length === 0) return null;
  return (
    <Section title={title}>
      <Picture graph={graph} current={current} />
      {graph.omitted > 0 && <p class="aside">Not drawn: {countOf(graph.omitted, 'more connection')}.</p>}
    </Section>
  );
}
