import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Icon } from './icon.js';
import { useModel, type Model } from './model.js';
import { linkTo } from './route.js';
import { formatCount } from './words.js';

interface Row {
  readonly id: number;
  readonly level: number;
  readonly position: number;
  readonly siblings: number;
}

/** In pixels. Only the rows in sight are in the document. */
const rowHeight = 28;

function rowsOf(model: Model, open: ReadonlySet<number>, holder?: number, level = 1): Row[] {
  return model.childrenOf(holder).flatMap((id, index, { length }) => {
    const row = { id, level, position: index + 1, siblings: length };
    return open.has(id) ? [row, ...rowsOf(model, open, id, level + 1)] : row;
  });
}

/** Opens databases, and then schemas, as long as the tree stays short or has only one way down. */
function firstOpen(model: Model): Set<number> {
  const open = new Set<number>();
  let level = model.contentsOf();
  for (let depth = 0; depth < 2; depth++) {
    const next = level.flatMap((id) => model.contentsOf(id));
    if (level.length > 1 && next.length > 60) break;
    for (const id of level) open.add(id);
    level = next;
  }
  return open;
}

export function Tree({ current }: { current: number | undefined }): VNode {
  const model = useModel();
  const [open, setOpen] = useState(() => firstOpen(model));
  const [cursor, setCursor] = useState<number>();
  const [scrollTop, setScrollTop] = useState(0);
  const element = useRef<HTMLDivElement>(null);
  const rows = useMemo(() => rowsOf(model, open), [open]);
  const at = Math.max(
    0,
    rows.findIndex(({ id }) => id === cursor),
  );

  useLayoutEffect(() => {
    if (current === undefined) return;
    setOpen(new Set([...open, ...model.holdersOf(current), current]));
    setCursor(current);
  }, [current]);

  useLayoutEffect(() => {
    const tree = element.current!;
    const top = at * rowHeight;
    const away = Math.max(tree.scrollTop - top, top + rowHeight - tree.scrollTop - tree.clientHeight);
    if (away > rowHeight) tree.scrollTop = top - tree.clientHeight / 3;
    else if (away > 0) tree.scrollTop += top < tree.scrollTop ? -away : away;
  }, [cursor]);

  function toggle(id: number): void {
    const next = new Set(open);
    if (!next.delete(id)) next.add(id);
    setOpen(next);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const id = rows[at]?.id;
    if (id === undefined || event.altKey || event.metaKey) return;
    const moveTo = (index: number): void =>
      setCursor(rows[Math.min(Math.max(index, 0), rows.length - 1)]!.id);
    const hasChildren = model.contentsOf(id).length > 0;
    const actions: Record<string, (() => unknown) | undefined> = {
      ArrowDown: () => moveTo(at + 1),
      ArrowUp: () => moveTo(at - 1),
      PageDown: () => moveTo(at + 20),
      PageUp: () => moveTo(at - 20),
      Home: () => moveTo(0),
      End: () => moveTo(Infinity),
      ArrowRight: () => hasChildren && (open.has(id) ? moveTo(at + 1) : toggle(id)),
      ArrowLeft: () => (hasChildren && open.has(id) ? toggle(id) : setCursor(model.holderOf(id) ?? id)),
      Enter: () => (location.hash = linkTo(model.item(id).path)),
    };
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
  }

  function rowOf({ id, level, position, siblings }: Row, index: number): VNode {
    const { kind, name, path } = model.item(id);
    const count = model.contentsOf(id).length;
    const change = model.changeOf(id);
    const onTwist = (event: Event): void => {
      event.preventDefault();
      toggle(id);
    };
    return (
      <a
        key={id}
        id={`row-${id}`}
        class={index === at ? 'row cursor' : 'row'}
        style={{ top: `${index * rowHeight}px`, paddingLeft: `${(level - 1) * 12}px` }}
        href={linkTo(path)}
        title={name}
        tabIndex={-1}
        role="treeitem"
        aria-label={name}
        aria-level={level}
        aria-posinset={position}
        aria-setsize={siblings}
        aria-expanded={count > 0 ? open.has(id) : undefined}
        aria-current={id === current && 'page'}
        onFocus={() => element.current!.focus({ preventScroll: true })}
      >
        <span class="twist" onClick={count > 0 ? onTwist : undefined}>
          {count > 0 && <Icon name="chevron" />}
        </span>
        <Icon name={kind} />
        <bdi>{name}</bdi>
        {change && <span class={`dot ${change}`} title={change} />}
        {count > 0 && !open.has(id) && <span class="count">{formatCount(count)}</span>}
      </a>
    );
  }

  const first = Math.max(0, Math.floor(scrollTop / rowHeight) - 10);
  const inSight = rows.slice(first, first + Math.ceil(Math.max(screen.height, innerHeight) / rowHeight) + 20);
  return (
    <div
      ref={element}
      class="tree"
      role="tree"
      aria-label="Databases, schemas and tables"
      aria-activedescendant={rows[at] && `row-${rows[at].id}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}
    >
      <div role="none" style={{ height: `${rows.length * rowHeight}px` }}>
        {inSight.map((row, index) => rowOf(row, first + index))}
      </div>
    </div>
  );
}
