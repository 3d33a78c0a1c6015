import { diffLines } from 'diff';
import type { VNode } from 'preact';
import type { Change, ChangeKind, Changes } from '../../report/format.js';
import { useModel } from '../model.js';
import { ChangeBadge, ItemLink, useFirst } from '../parts.js';
import { countOf, formatCount, formatTime, typeLabel } from '../words.js';

const kinds: readonly ChangeKind[] = ['added', 'changed', 'removed'];

export function ChangeCounts({ counts }: Pick<Changes, 'counts'>): VNode {
  const found = kinds.filter((kind) => counts[kind] > 0);
  return (
    <span class="change-counts">
      {found.length === 0 && <span class="badge">no changes</span>}
      {found.map((kind) => (
        <span key={kind} class={`badge ${kind}`}>
          {formatCount(counts[kind])} {kind}
        </span>
      ))}
    </span>
  );
}

/** An attribute's old and new values, line against line where they have several. */
function Values({
  attribute,
  old,
  now,
}: {
  attribute: string;
  old: string | null;
  now: string | null;
}): VNode {
  const lines =
    old !== null &&
    now !== null &&
    (old + now).includes('\n') &&
    diffLines(old, now, { maxEditLength: 1000 });
  return (
    <div class="values">
      <span>{attribute.replace(/_|(?=[A-Z])/g, ' ').toLowerCase()}</span>{' '}
      {lines ? (
        <pre>
          {lines.map(({ added, removed, value }) =>
            added ? <ins>{value}</ins> : removed ? <del>{value}</del> : value,
          )}
        </pre>
      ) : (
        <>
          {old !== null && <del>{old}</del>} {now !== null && <ins>{now}</ins>}
        </>
      )}
    </div>
  );
}

export function ChangeRows({ changes }: { changes: readonly Change[] }): VNode {
  return (
    <ul class="changes">
      {changes.map(({ change, typeName, part, dataType, columnCount, values = [] }, index) => (
        <li key={index}>
          <ChangeBadge change={change} />
          <div>
            {typeLabel(typeName)} {part !== undefined && <code>{part}</code>}{' '}
            {values.length === 0 && <span class="type">{dataType}</span>}
            {columnCount > 0 && <span class="count">with {countOf(columnCount, 'column')}</span>}
            {values.map(([attribute, old, now]) => (
              <Values key={attribute} attribute={attribute} old={old} now={now} />
            ))}
          </div>
        </li>
      ))}
    </ul>
  );
}

function Group({ owner }: { owner: string }): VNode {
  const model = useModel();
  const changes = model.changesAt(owner);
  const { names } = changes[0]!;
  const id = model.find(owner);
  return (
    <section class="panel group" aria-label={names.join('.')}>
      <h2>
        {id === undefined ? <s>{names.at(-1)}</s> : <ItemLink id={id} />}
        <span class="count">{names.slice(0, -1).join('.')}</span>
      </h2>
      <ChangeRows changes={changes} />
    </section>
  );
}

export function ChangesPage(): VNode {
  const { changes } = useModel().index;
  const [owners, more] = useFirst([...new Set(changes?.listed.map(({ owner }) => owner))].sort(), 100);
  if (!changes) {
    return (
      <>
        <h1>Changes</h1>
        <p class="lead">This is the first run of its connection. The next one will show what changed.</p>
      </>
    );
  }
  const { since, counts, notes, omitted } = changes;
  return (
    <>
      <h1>Changes</h1>
      <p class="lead">
        {since
          ? `Compared with the run of ${formatTime(since)}.`
          : 'Compared with what was last known of this connection.'}
      </p>
      <p class="since">
        <ChangeCounts counts={counts} />
      </p>
      {notes.map((note) => (
        <p key={note} class="notice">
          {note}
        </p>
      ))}
      {owners.map((owner) => (
        <Group key={owner} owner={owner} />
      ))}
      {more}
      {omitted > 0 && (
        <p class="aside">
          Not listed: {countOf(omitted, 'more change')}. <code>quarrykit diff</code> shows them all.
        </p>
      )}
    </>
  );
}
