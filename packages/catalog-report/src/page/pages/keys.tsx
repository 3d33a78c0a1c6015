import type { VNode } from 'preact';
import type { Details } from '../../report/format.js';
import { useModel } from '../model.js';
import { Section, TargetLink, useFirst } from '../parts.js';

interface Key {
  readonly role: string;
  readonly columns: readonly string[];
  readonly other?: VNode;
  readonly name?: string;
}

/** A table's own keys, and those of other tables that point at it. */
export function Keys({
  id,
  details: { primaryKey, uniqueKeys = [] },
}: {
  id: number;
  details: Details;
}): VNode | null {
  const model = useModel();
  const keys: Key[] = [
    ...(primaryKey?.length ? [{ role: 'Primary', columns: primaryKey }] : []),
    ...uniqueKeys.map((columns) => ({ role: 'Unique', columns })),
    ...model.keysFrom(id).map(({ name, columns, to, targetColumns }) => ({
      role: 'Foreign',
      name,
      columns,
      other: (
        <>
          → <TargetLink to={to} from={id} columns={targetColumns} />
        </>
      ),
    })),
    ...model.keysTo(id).map(({ name, columns, from, targetColumns }) => ({
      role: 'Referenced',
      name,
      columns: targetColumns,
      other: (
        <>
          ← <TargetLink to={from} from={id} columns={columns} />
        </>
      ),
    })),
  ];
  const [shown, more] = useFirst(keys, 30);
  if (keys.length === 0) return null;
  return (
    <Section title="Keys" count={keys.length}>
      <div class="panel">
        <table class="keys">
          <tbody>
            {shown.map(({ role, columns, other, name }, index) => (
              <tr key={index}>
                <th scope="row">{role}</th>
                <td>
                  <code>{columns.join(', ')}</code> {other}
                </td>
                <td class="key-name">{name}</td>
              </tr>
            ))}
          </tbody>
        </table>
        {more}
      </div>
    </Section>
  );
}
