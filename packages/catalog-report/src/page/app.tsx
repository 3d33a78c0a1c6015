import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from './icon.js';
import { useModel } from './model.js';
import { ChangesPage } from './pages/changes.js';
import { ItemPage } from './pages/item.js';
import { OverviewPage } from './pages/overview.js';
import { changesLink, overviewLink, useRoute, type Route } from './route.js';
import { SearchBox } from './search/search-box.js';
import { switchTheme } from './theme.js';
import { Tree } from './tree.js';
import { formatCount } from './words.js';

function Page({ route, id }: { route: Route; id: number | undefined }): VNode {
  if (route.page !== 'item') return route.page === 'changes' ? <ChangesPage /> : <OverviewPage />;
  if (id !== undefined) return <ItemPage key={id} id={id} column={route.column} />;
  return (
    <>
      <h1>Not in this run</h1>
      <p class="lead">
        There is no <code>{route.path}</code> here. It may have been removed, or left out by a filter.
      </p>
    </>
  );
}

export function App(): VNode {
  const model = useModel();
  const { run, changes } = model.index;
  const route = useRoute();
  const id = route.page === 'item' ? model.find(route.path) : undefined;
  const [isMenuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);

  useLayoutEffect(() => {
    const name = id === undefined ? route.page === 'changes' && 'Changes' : model.item(id).name;
    document.title = [name, `${run.connectionName} catalog`].filter(Boolean).join(' · ');
    scrollTo(0, 0);
  }, [route.page, id]);

  useLayoutEffect(() => {
    // Whoever is walking the tree stays in it, unless it is a drawer that now closes.
    if (isMenuOpen || document.activeElement?.role !== 'tree') main.current!.focus({ preventScroll: true });
    setMenuOpen(false);
  }, [route]);

  const changeCount = Object.values(changes?.counts ?? {}).reduce((sum, count) => sum + count, 0);
  return (
    <div onKeyDown={({ key }) => key === 'Escape' && setMenuOpen(false)}>
      <header class="bar">
        <button
          class="tool menu"
          aria-label="Contents"
          aria-expanded={isMenuOpen}
          onClick={() => setMenuOpen(!isMenuOpen)}
        >
          <Icon name="menu" />
        </button>
        <a class="brand" href={overviewLink}>
          <Icon name="logo" />
          <span>{run.connectionName}</span>
        </a>
        <SearchBox />
        <button
          class="tool"
          aria-label="Switch between light and dark"
          title="Light or dark"
          onClick={switchTheme}
        >
          <Icon name="theme" />
        </button>
      </header>
      <nav class={isMenuOpen ? 'side open' : 'side'} aria-label="Catalog">
        <a class="row" href={overviewLink} aria-current={route.page === 'overview' && 'page'}>
          <Icon name="home" /> Overview
        </a>
        <a class="row" href={changesLink} aria-current={route.page === 'changes' && 'page'}>
          <Icon name="changes" /> Changes{' '}
          {changeCount > 0 && <span class="count">{formatCount(changeCount)}</span>}
        </a>
        <Tree current={id} />
      </nav>
      {isMenuOpen && <div class="shade" onClick={() => setMenuOpen(false)} />}
      <main ref={main} tabIndex={-1}>
        <article>
          <Page route={route} id={id} />
        </article>
      </main>
    </div>
  );
}
