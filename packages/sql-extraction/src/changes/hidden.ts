import { locate } from './locate.js';

/** What a table or a column says differently to an account that is shown only some of the table's columns. */
export const followColumns = new Set([
  ...['columnCount', 'primary_key', 'unique_keys', 'foreign_keys', 'partition_key'],
  ...['isPrimary', 'isForeign', 'foreign_key_targets', 'isPartition', 'partitionOrder'],
]);

export const definitions = new Set(['definition', 'functionDefinition']);

/** An attribute in two runs. Null stands for no value. */
export interface Values {
  readonly old: unknown;
  readonly new: unknown;
}

/**
 * Gives a test of whether an attribute may differ only because one of two runs was not shown it. `unreadable` has the
 * tables whose columns either did not list in full. Ask about a view before its lineage.
 */
export function hiddenTest(
  unreadable: ReadonlySet<string>,
): (qualifiedName: string, attribute: string, values: Values) => boolean {
  const withoutDefinition = new Set<string>();
  return (qualifiedName, attribute, values) => {
    if (attribute === 'input_names') return withoutDefinition.has(locate(qualifiedName).owner);
    if (followColumns.has(attribute))
      return unreadable.has(qualifiedName) || unreadable.has(qualifiedName.replace(/\/[^/]*$/, ''));
    // No view or routine is without a definition.
    const isWithheld = definitions.has(attribute) && (values.old === null || values.new === null);
    if (isWithheld) withoutDefinition.add(locate(qualifiedName).owner);
    return isWithheld;
  };
}
