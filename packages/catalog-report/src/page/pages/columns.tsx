import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Column, Details } from '../../report/format.js';
import { Icon } from '../icon.js';
import { familyOf, useModel } from '../model.js';
import { ChangeBadge, Section, TargetLink } from '../parts.js';
import { linkTo } from '../route.js';

/** Where a column's value comes from, when it is not given. */
function originOf(column: Column): VNode | false {
  const [label, expression] = column.identity
    ? ['identity']
    : column.generated
      ? ['generated', column.generated]
      : ['default', column.default];
  return (
    Boolean(column.identity ?? expression) && (
      <span class="trait">
        {label} {expression && <code>{expression}</code>}
      </span>
    )
  );
}

export function Columns({
  id,
  details,
  chosen,
}: {
  id: number;
  details: Details;
  chosen: string | undefined;
}): VNode | null {
  const model = useModel();
  const body = useRef<HTMLTableSectionElement>(null);
  useLayoutEffect(() => {
    const row = body.current?.querySelector('.chosen');
    const { top = 0, bottom = 0 } = row?.getBoundingClientRect() ?? {};
    if (top < 60 || bottom > innerHeight) row?.scrollIntoView({ block: 'center' });
  }, [chosen]);
  const { columns, primaryKey = [], uniqueKeys = [] } = details;
  if (columns.length === 0) return null;
  const { path, kind } = model.item(id);
  const changes = new Map(model.changesAt(path).map(({ part, change }) => [part, change]));

  function rowOf(column: Column): VNode {
    const { name, type, notNull, description } = column;
    const keys = model.keysFrom(id).filter((key) => key.columns.includes(name));
    return (
      <tr key={name} class={name === chosen ? 'chosen' : undefined}>
        <th scope="row">
          <span class="mark">
            {primaryKey.includes(name) ? (
              <Icon name="key" label="Primary key" />
            ) : (
              keys.length > 0 && <Icon name="link" label="Foreign key" />
            )}
          </span>
          <a href={linkTo(path, name)}>{name}</a> <ChangeBadge change={changes.get(name)} />
        </th>
        <td class="type">{type}</td>
        <td class="traits">
          {notNull && <span class="trait">not null</span>}
          {uniqueKeys.some((key) => key.length === 1 && key[0] === name) && <span class="trait">unique</span>}
          {originOf(column)}
          {keys.map((key, index) => (
            <span key={index} class="trait">
              →{' '}
              <TargetLink
                to={key.to}
                from={id}
                columns={[key.targetColumns[key.columns.indexOf(name)] ?? '']}
              />
            </span>
          ))}
        </td>
        <td class="comment">{description}</td>
      </tr>
    );
  }

  return (
    <Section title="Columns" count={columns.length}>
      <div class="panel">
        <table class="columns">
          <thead>
            <tr>
              <th>Name</th>
              <th>Type</th>
              <th>{familyOf[kind] === 'Tables' && 'Rules'}</th>
              <th>{columns.some(({ description }) => description) && 'Comment'}</th>
            </tr>
          </thead>
          <tbody ref={body}>{columns.map(rowOf)}</tbody>
        </table>
      </div>
    </Section>
  );
}
