import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { SearchBlock } from '../../report/format.js';
import { Icon } from '../icon.js';
import { useModel, type Model } from '../model.js';
import { linkTo } from '../route.js';
import { unpack } from '../unpack.js';
import { countOf } from '../words.js';
import { SearchIndex, wordsOf, type Hit } from './search-index.js';

/** Columns are read after the first paint. Until then, a search answers from those that have been. */
function useSearchIndex({ index: { items, searchBlocks } }: Model): [index: SearchIndex, blocksLeft: number] {
  const index = useMemo(() => new SearchIndex(items), []);
  const [left, setLeft] = useState(searchBlocks);
  useEffect(() => {
    void (async () => {
      for (let block = 0; block < searchBlocks; block++) {
        index.add(await unpack<SearchBlock>(`search-${block}`));
        setLeft(searchBlocks - block - 1);
      }
    })();
  }, []);
  return [index, left];
}

function Marked({ text, query }: { text: string; query: string }): VNode {
  const words = wordsOf(query).map((word) =>
    word.replace(/[^\p{L}\d]/gu, (sign) => `\\u{${sign.codePointAt(0)!.toString(16)}}`),
  );
  const pieces = text.split(new RegExp(`(${words.join('|')})`, 'iu'));
  return <bdi>{pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece))}</bdi>;
}

/** The part of a comment around its first match. */
function excerpt(text: string, query: string): string {
  const start = Math.max(...wordsOf(query).map((word) => text.toLowerCase().indexOf(word))) - 40;
  return start > 0 ? `…${text.slice(start, start + 200)}` : text.slice(0, 200);
}

export function SearchBox(): VNode {
  const model = useModel();
  const [index, blocksLeft] = useSearchIndex(model);
  const [query, setQuery] = useState('');
  const [chosen, setChosen] = useState(0);
  const [hasFocus, setHasFocus] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const results = useMemo(
    () => (wordsOf(query).length > 0 ? index.search(query) : undefined),
    [query, blocksLeft],
  );
  const shown = hasFocus ? results : undefined;
  const linkOf = ({ id, column }: Hit): string => linkTo(model.item(id).path, column);

  useLayoutEffect(() => {
    addEventListener('keydown', (event) => {
      const isShortcut =
        event.ctrlKey || event.metaKey
          ? event.key === 'k'
          : event.key === '/' && event.target !== input.current;
      if (!isShortcut) return;
      event.preventDefault();
      input.current!.focus();
      input.current!.select();
    });
  }, []);
  useLayoutEffect(() => {
    document.getElementById(`hit-${chosen}`)?.scrollIntoView({ block: 'nearest' });
  }, [chosen, query]);

  function onKeyDown(event: KeyboardEvent): void {
    const hits = results?.hits ?? [];
    if (event.key === 'Escape') input.current!.blur();
    if (hits.length === 0 || event.isComposing) return;
    if (event.key === 'Enter') {
      input.current!.blur();
      location.hash = linkOf(hits[chosen]!);
    } else if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      event.preventDefault();
      setChosen((chosen + (event.key === 'ArrowDown' ? 1 : hits.length - 1)) % hits.length);
    }
  }

  function optionOf(hit: Hit, position: number): VNode {
    const { kind, name } = model.item(hit.id);
    const place = model.placeOf(hit.id) + (hit.column === undefined ? '' : `.${name}`);
    return (
      <a
        key={position}
        id={`hit-${position}`}
        role="option"
        aria-selected={position === chosen}
        href={linkOf(hit)}
        tabIndex={-1}
        onClick={() => input.current!.blur()}
      >
        <Icon name={hit.column === undefined ? kind : 'Column'} />
        <span class="name">
          <Marked text={hit.column ?? name} query={query} />
        </span>
        <span class="place">{place}</span>
        {hit.description && (
          <span class="about">
            <Marked text={excerpt(hit.description, query)} query={query} />
          </span>
        )}
      </a>
    );
  }

  return (
    <div class="search" role="search">
      <Icon name="search" />
      <input
        ref={input}
        type="text"
        role="combobox"
        aria-label="Search"
        aria-controls="hits"
        aria-expanded={shown !== undefined}
        aria-activedescendant={shown?.hits[chosen] && `hit-${chosen}`}
        placeholder="Search names and comments"
        autocomplete="off"
        spellcheck={false}
        value={query}
        onInput={({ currentTarget }) => {
          setQuery(currentTarget.value);
          setChosen(0);
        }}
        onFocus={() => setHasFocus(true)}
        onBlur={() => setHasFocus(false)}
        onKeyDown={onKeyDown}
      />
      <kbd aria-hidden>/</kbd>
      {shown && (
        <div class="results" onMouseDown={(event) => event.preventDefault()}>
          <div id="hits" role="listbox" aria-label="Results" aria-busy={blocksLeft > 0} tabIndex={-1}>
            {shown.hits.map(optionOf)}
          </div>
          <p role="status">
            {shown.total > shown.hits.length && `The first ${shown.hits.length} of `}
            {countOf(shown.total, 'result')}
            {blocksLeft > 0 && ' so far'}
          </p>
        </div>
      )}
    </div>
  );
}
