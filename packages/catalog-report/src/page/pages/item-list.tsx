import type { VNode } from 'preact';
import type { Item } from '../../report/format.js';
import { familyOf, useModel, type Model } from '../model.js';
import { ChangeBadge, ItemLink, Section, useFirst } from '../parts.js';
import { formatCount } from '../words.js';

type Figure = (model: Model, id: number) => number | undefined;

const inside =
  (family: string): Figure =>
  (model, id) =>
    model.contentsOf(id).filter((each) => familyOf[model.item(each).kind] === family).length;

const own =
  (name: keyof Item & `${string}Count`): Figure =>
  (model, id) =>
    model.item(id)[name];

const figuresByFamily: Record<string, Record<string, Figure>> = {
  Databases: { Schemas: inside('Schemas') },
  Schemas: { Tables: inside('Tables'), Views: inside('Views') },
  Tables: { Columns: own('columnCount'), 'Rows (est.)': own('rowCount') },
  Views: { Columns: own('columnCount') },
  Routines: {},
};

/** Items of one family. Nothing, when there are none. */
export function ItemList({ title, ids }: { title: string; ids: readonly number[] }): VNode | null {
  const model = useModel();
  const [shown, more] = useFirst(ids, 100);
  if (ids.length === 0) return null;
  const figures = Object.entries(figuresByFamily[familyOf[model.item(ids[0]!).kind]]!);
  return (
    <Section title={title} count={ids.length}>
      <div class="panel">
        <table class="items">
          <thead>
            <tr>
              <th>Name</th>
              <th>{shown.some((id) => model.item(id).description) && 'Comment'}</th>
              {figures.map(([label]) => (
                <th key={label} class="figure">
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((id) => (
              <tr key={id}>
                <th scope="row">
                  <ItemLink id={id} /> <ChangeBadge change={model.changeOf(id)} />
                </th>
                <td class="comment">
                  <p>{model.item(id).description}</p>
                </td>
                {figures.map(([label, figure]) => {
                  const count = figure(model, id);
                  return (
                    <td key={label} class="figure">
                      {count !== undefined && formatCount(count)}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
        {more}
      </div>
    </Section>
  );
}
