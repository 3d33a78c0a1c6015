import { z } from 'zod';
import { check } from '../arguments.js';
import { changesShape, labelsShape, merged, withLabels, type AttributeChanges } from '../lake/attributes.js';
import type { Lake } from '../lake/lake.js';
import type { FilePointer, FileReference } from '../lake/record.js';
import type { Context } from './context.js';
import type { Scope } from './scope.js';

type Annotating = Pick<
  Context,
  'updateMetadataTags' | 'addAttributes' | 'getLabels' | 'addLabels' | 'deleteLabels'
>;

export function annotating(lake: Lake, scope: Scope): Annotating {
  async function change(file: FileReference, changes: AttributeChanges): Promise<FilePointer> {
    const { customMetadata = {}, customTags = [], labels = [] } = changes;
    const record = await lake.resolve(file);
    if (Object.keys(customMetadata).length + customTags.length > 0)
      return lake.pointerTo(await lake.add({ ...record, ...merged(record, changes) }));
    if (labels.length > 0) await lake.relabel(record.fileId, (known) => withLabels(known, labels));
    return lake.pointerTo(record);
  }

  return {
    updateMetadataTags: (file, changes) =>
      scope.track(() =>
        change(file, check(changesShape.omit({ labels: true }), changes, 'updateMetadataTags')),
      ),
    addAttributes: (file, changes) =>
      scope.track(() => change(file, check(changesShape, changes, 'addAttributes'))),
    getLabels: async (file) => structuredClone([...(await lake.resolve(file)).labels]),
    addLabels: (file, labels) =>
      scope.track(async () => {
        const added = check(labelsShape, labels, 'addLabels');
        return lake.relabel((await lake.resolve(file)).fileId, (known) => withLabels(known, added));
      }),
    deleteLabels: (file, labelIds) =>
      scope.track(async () => {
        const ids = check(z.array(z.string()), labelIds, 'deleteLabels');
        return lake.relabel((await lake.resolve(file)).fileId, (known) =>
          known.filter(({ id }) => !ids.includes(id)),
        );
      }),
  };
}
