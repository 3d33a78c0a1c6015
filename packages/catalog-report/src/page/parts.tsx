import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ChangeKind, Target } from '../report/format.js';
import { Icon } from './icon.js';
import { useModel } from './model.js';
import { linkTo } from './route.js';
import { formatCount } from './words.js';

export function Section({
  title,
  count,
  children,
}: {
  title: string;
  count?: number;
  children: ComponentChildren;
}): VNode {
  return (
    <section aria-label={title}>
      <h2>
        {title} {count !== undefined && <span class="count">{formatCount(count)}</span>}
      </h2>
      {children}
    </section>
  );
}

export function ChangeBadge({ change }: { change: ChangeKind | undefined }): VNode | null {
  return change ? <span class={`badge ${change}`}>{change}</span> : null;
}

export function ItemLink({ id }: { id: number }): VNode {
  const { kind, name, path } = useModel().item(id);
  return (
    <a class="item-link" href={linkTo(path)}>
      <Icon name={kind} />
      <bdi>{name}</bdi>
    </a>
  );
}

/** A table as seen from another, with its schema where that differs, and some of its columns. */
export function TargetLink({
  to,
  from,
  columns,
}: {
  to: Target;
  from: number;
  columns: readonly string[];
}): VNode {
  const model = useModel();
  const suffix = columns.length === 1 ? `.${columns[0]!}` : ` (${columns.join(', ')})`;
  if (typeof to === 'string') return <span title="Not in this run">{to + suffix}</span>;
  const { name, path, parent } = model.item(to);
  const schema = parent === model.item(from).parent ? '' : `${model.item(parent!).name}.`;
  return <a href={linkTo(path, columns[0])}>{schema + name + suffix}</a>;
}

export function Facts({
  facts,
}: {
  facts: readonly (readonly [label: string, value: string | false | undefined])[];
}): VNode {
  return (
    <dl class="facts">
      {facts.map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** The start of a long list, and the button that shows more of it. */
export function useFirst<T>(all: readonly T[], first: number): [shown: readonly T[], more: VNode | false] {
  const [count, setCount] = useState(first);
  const more = all.length > count && (
    <button class="more" onClick={() => setCount(count + 500)}>
      Show more <span class="count">{formatCount(all.length - count)} left</span>
    </button>
  );
  return [all.slice(0, count), more];
}
