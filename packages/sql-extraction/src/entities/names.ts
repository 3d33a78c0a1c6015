// Folders for what shares no namespace with tables. No table can take their names, as `segment` escapes them.
export const procedureFolder = '_procedures_';
export const functionFolder = '_functions_';
export const processFolder = '_processes_';

const special = /\/|%(?=2F|25|28|5F)|^_(?=(?:procedures|functions|processes)_$)/g;
const mayBeSpecial = /[/%]|^_/;

const escapeCharacter = (character: string): string =>
  `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

/** A name as part of a qualified name. It changes as little as it can, and no two names give the same. */
export function segment(name: string): string {
  return mayBeSpecial.test(name) ? name.replace(special, escapeCharacter) : name;
}

/** The name that a segment stands for. */
export function nameOf(text: string): string {
  return text.replace(/%(?:2F|25|28|5F)/g, decodeURIComponent);
}

/** A qualified name without its connection, from a database's name down. */
export function pathOf(...names: readonly string[]): string {
  let path = segment(names[0]!);
  for (let depth = 1; depth < names.length; depth++) path += `/${segment(names[depth]!)}`;
  return path;
}

/** A routine's segment, which ends in its argument types where the database allows overloads. */
export function routineSegment(name: string, argumentTypes: string | null | undefined): string {
  const escaped = segment(name).replaceAll('(', escapeCharacter);
  return typeof argumentTypes === 'string' ? `${escaped}(${segment(argumentTypes)})` : escaped;
}

/** Such as `shop.public.orders`. A name with a dot or a double quote in it is quoted, so that no two places give the same. */
export function dottedName(names: readonly string[]): string {
  return names.map((name) => (/[."]/.test(name) ? `"${name.replaceAll('"', '""')}"` : name)).join('.');
}
