import type { VNode } from 'preact';
import { Diagram } from '../diagram/diagram.js';
import { keysAmong } from '../diagram/graphs.js';
import { useModel } from '../model.js';
import { Facts, Section, useFirst } from '../parts.js';
import { changesLink } from '../route.js';
import { formatCount, formatTime } from '../words.js';
import { ChangeCounts } from './changes.js';
import { ItemList } from './item-list.js';

const totals = {
  Schemas: ['Schema'],
  Tables: ['Table'],
  Views: ['View', 'MaterialisedView'],
  Columns: ['Column'],
  Routines: ['Function', 'Procedure'],
};

export function OverviewPage(): VNode {
  const model = useModel();
  const { run, changes } = model.index;
  const databases = model.childrenOf();
  const schemas = databases.flatMap((id) => model.contentsOf(id));
  const listed = databases.length === 1 ? model.childrenOf(databases[0]) : databases;
  const [warnings, moreWarnings] = useFirst(run.warnings, 5);
  return (
    <>
      <h1>{run.connectionName}</h1>
      <p class="lead">The catalog as it was on {formatTime(run.finishedAt)}.</p>
      {warnings.length > 0 && (
        <div class="notice" role="note">
          {run.unreadDatabases.length > 0 && (
            <strong>This run is partial: it could not read {run.unreadDatabases.join(', ')}.</strong>
          )}
          {warnings.map((warning, index) => (
            <p key={index}>{warning}</p>
          ))}
          {moreWarnings}
        </div>
      )}
      <dl class="totals">
        {Object.entries(totals).map(([label, types]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{formatCount(types.reduce((sum, type) => sum + (run.counts[type] ?? 0), 0))}</dd>
          </div>
        ))}
      </dl>
      {changes && (
        <p class="since">
          <a href={changesLink}>
            {changes.since ? `Since ${formatTime(changes.since)}` : 'Since the last run'}
          </a>
          <ChangeCounts counts={changes.counts} />
        </p>
      )}
      <ItemList title={databases.length === 1 ? 'Schemas' : 'Databases'} ids={listed} />
      <Diagram
        title="Relationships"
        graph={keysAmong(
          model,
          schemas.flatMap((id) => model.contentsOf(id)),
        )}
      />
      <Section title="This run">
        <Facts facts={[['Connector', run.connector], ['Run', run.runId], ...run.filters]} />
      </Section>
    </>
  );
}
