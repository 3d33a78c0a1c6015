import { useLayoutEffect, useState } from 'preact/hooks';

// A link is made of names, not ids, so it also works in the report of a later run.

export type Route =
  | { readonly page: 'overview' | 'changes' }
  | { readonly page: 'item'; readonly path: string; readonly column: string | undefined };

export const overviewLink = '#/';
export const changesLink = '#changes';

export function linkTo(path: string, column?: string): string {
  const query = column === undefined ? '' : `?${new URLSearchParams({ column }).toString()}`;
  return `#/${encodeURIComponent(path).replaceAll('%2F', '/')}${query}`;
}

function parse(hash: string): Route {
  if (hash === changesLink) return { page: 'changes' };
  const [, encoded, query] = /^#\/([^?]+)(.*)/.exec(hash) ?? [];
  if (encoded === undefined) return { page: 'overview' };
  // Unlike `decodeURIComponent`, this takes a link that was cut short in the middle of an escape.
  const path = new URLSearchParams(`path=${encoded}`).get('path')!;
  return { page: 'item', path, column: new URLSearchParams(query).get('column') ?? undefined };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(() => parse(location.hash));
  useLayoutEffect(() => {
    const follow = (): void => setRoute(parse(location.hash));
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
