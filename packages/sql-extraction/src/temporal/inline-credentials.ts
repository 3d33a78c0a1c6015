import type { StateStore } from '@quarrykit/objectstore';
import pMap from 'p-map';

// A credential whose record says `inline: true` came with a workflow's arguments, and is of no use without them.
// Any other was stored for its own sake, and is never deleted here.

const reading = { concurrency: 8 };

/** Those of these credentials that are inline, and that no workflow names but those that are `leaving`. */
export async function spentCredentials(
  state: StateStore,
  guids: readonly unknown[],
  leaving: ReadonlySet<string> = new Set(),
): Promise<string[]> {
  const wanted = new Set(guids);
  const stored = (await state.list('credentials')).filter((guid) => wanted.has(guid));
  const records = await pMap(stored, (guid) => state.get('credentials', guid), reading);
  const inline = stored.filter((_, index) => records[index]?.inline === true);
  if (inline.length === 0) return [];
  const staying = (await state.list('workflows')).filter((id) => !leaving.has(id));
  const named = new Set(await credentialsOf(state, staying));
  return inline.filter((guid) => !named.has(guid));
}

export function credentialsOf(state: StateStore, workflowIds: Iterable<string>): Promise<unknown[]> {
  return pMap(workflowIds, async (id) => (await state.get('workflows', id))?.credential_guid, reading);
}
