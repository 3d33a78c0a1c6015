import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Details } from '../../report/format.js';
import { Diagram } from '../diagram/diagram.js';
import { keysAmong, lineageOf, neighboursOf } from '../diagram/graphs.js';
import { families, familyOf, useModel } from '../model.js';
import { ChangeBadge, Facts, Section } from '../parts.js';
import { linkTo } from '../route.js';
import { formatCount, formatSize, kindNames } from '../words.js';
import { ChangeRows } from './changes.js';
import { Columns } from './columns.js';
import { Definition } from './definition.js';
import { ItemList } from './item-list.js';
import { Keys } from './keys.js';

function Contents({ id }: { id: number }): VNode {
  const model = useModel();
  const children = model.childrenOf(id);
  return (
    <>
      {families.map((family) => (
        <ItemList
          key={family}
          title={family}
          ids={children.filter((each) => familyOf[model.item(each).kind] === family)}
        />
      ))}
      <Diagram title="Relationships" graph={keysAmong(model, children)} />
    </>
  );
}

function Body({ id, details, column }: { id: number; details: Details; column: string | undefined }): VNode {
  const model = useModel();
  const { kind, path, rowCount } = model.item(id);
  const { facts, sizeBytes, definition } = details;
  const changes = model.changeOf(id) === 'changed' ? model.changesAt(path) : [];
  return (
    <>
      <Facts
        facts={[
          ['Rows (est.)', rowCount !== undefined && formatCount(rowCount)],
          ['Size', sizeBytes !== undefined && formatSize(sizeBytes)],
          ...facts,
        ]}
      />
      {kind === 'Database' || kind === 'Schema' ? (
        <Contents id={id} />
      ) : (
        <>
          <Columns id={id} details={details} chosen={column} />
          <Diagram title="Relationships" graph={neighboursOf(model, id)} current={id} />
          <Diagram title="Lineage" graph={lineageOf(model, id)} current={id} />
          <Keys id={id} details={details} />
          <ItemList title="Partitions" ids={model.childrenOf(id)} />
        </>
      )}
      {definition && <Definition sql={definition} />}
      {changes.length > 0 && (
        <Section title="Changes" count={changes.length}>
          <div class="panel">
            <ChangeRows changes={changes} />
          </div>
        </Section>
      )}
    </>
  );
}

/** The page of a database, schema, table, view or routine. */
export function ItemPage({ id, column }: { id: number; column: string | undefined }): VNode {
  const model = useModel();
  const { kind, name, description } = model.item(id);
  const [details, setDetails] = useState<Details | 'damaged'>();
  useLayoutEffect(() => void model.detailsOf(id).then(setDetails, () => setDetails('damaged')), []);
  return (
    <>
      <nav class="crumbs" aria-label="Place">
        {model.holdersOf(id).map((holder) => (
          <a key={holder} href={linkTo(model.item(holder).path)}>
            {model.item(holder).name}
          </a>
        ))}
      </nav>
      <div class="title">
        <h1>{name}</h1>
        <span class="badge">{kindNames[kind]}</span>
        <ChangeBadge change={model.changeOf(id)} />
      </div>
      {description && <p class="lead">{description}</p>}
      {details === 'damaged' ? (
        <p class="notice">This part of the file is damaged. Write the report again.</p>
      ) : (
        details && <Body id={id} details={details} column={column} />
      )}
    </>
  );
}
