// Printing a definition locks every table that it reads, until the transaction ends. In one query, some thousands
// of views would fill the server's lock table and hold up its migrations, and one dropped meanwhile would fail all.
// So each is printed ahead, in a subtransaction that is rolled back, and kept in a setting for the query to read.
// One that stays locked is given up, and the rest then wait only a moment: many may read the same table.

export const hasPlpgsql = `
  select lanname from pg_language where lanname = 'plpgsql' and has_language_privilege(oid, 'usage')`;

export interface Definitions {
  /** A statement to run before the query, where `hasPlpgsql` gives a row. */
  readonly printAhead: string;
  /** An expression for the definition of the object with this id. One that was not printed ahead is printed now. */
  readonly of: (id: string) => string;
  /** An expression for whether it was given up. Its definition is then null. */
  readonly isLocked: (id: string) => string;
}

/** `ids` selects the objects, and `print` gives the call that prints one. */
export function definitions(setting: string, ids: string, print: (id: string) => string): Definitions {
  const isLocked = (id: string): string =>
    `${id} in (select unnest(nullif(current_setting('${setting}_locked', true), '')::oid[]))`;
  return {
    isLocked,
    printAhead: `
      do $$
      declare
        id oid;
        definition text;
        pairs text[] := '{}';
        locked oid[] := '{}';
      begin
        for id in ${ids} loop
          begin
            perform set_config('search_path', 'public', true);
            definition := pg_catalog.${print('id')};
            raise sqlstate 'QK000';
          exception
            when sqlstate 'QK000' then pairs := array_append(pairs, id::text); pairs := array_append(pairs, definition);
            when lock_not_available then locked := array_append(locked, id); perform set_config('lock_timeout', '20ms', true);
            when internal_error or undefined_table or undefined_object or undefined_column then null;
          end;
        end loop;
        perform set_config('${setting}', json_object(pairs)::text, true);
        perform set_config('${setting}_locked', locked::text, true);
      end $$`,
    of: (id) => `
      case when not ${isLocked(id)} then coalesce((select nullif(current_setting('${setting}', true), '')::jsonb) ->> ${id}::text, ${print(id)}) end`,
  };
}
