import type { VNode } from 'preact';
import { Section } from '../parts.js';

const keywords = `all and as asc begin between by case create cross declare default delete desc distinct else end exists
  filter from full function group having if in inner insert intersect into is join language lateral left like limit loop
  materialized not null on or order outer over partition procedure recursive replace return returns right select set then
  union update using values view when where with`;

/** Comments, strings, quoted names and keywords. One that is never closed runs to the end, so the scan is linear. */
const token = new RegExp(
  `(--.*|/\\*[^]*?(?:\\*/|$)|'[^']*'?|"[^"]*"?|\`[^\`]*\`?|(?<![.\\w])(?:${keywords.split(/\s+/).join('|')})\\b)`,
  'i',
);

function classOf(text: string): string | undefined {
  if (/^[a-z]/i.test(text)) return 'sql-keyword';
  return text.startsWith("'") ? 'sql-string' : /^[-/]/.test(text) ? 'sql-comment' : undefined;
}

const longestColoured = 200_000;

export function Definition({ sql }: { sql: string }): VNode {
  const pieces = sql.length > longestColoured ? [sql] : sql.split(token);
  return (
    <Section title="Definition">
      <pre class="panel" tabIndex={0}>
        {pieces.map((piece, index) =>
          index % 2 ? (
            <span key={index} class={classOf(piece)}>
              {piece}
            </span>
          ) : (
            piece
          ),
        )}
      </pre>
    </Section>
  );
}
