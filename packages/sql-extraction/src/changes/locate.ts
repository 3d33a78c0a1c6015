import { functionFolder, nameOf, procedureFolder, processFolder } from '../entities/names.js';

/** Where an entity lies in its connection. A path is a qualified name without the connection. */
export interface EntityPlace {
  /** The path of the table that a column or a process belongs to, or else the entity's own. */
  readonly owner: string;
  /** The names of the owner's database, its schema and itself, as far as it has them. */
  readonly names: readonly string[];
  /** The entity's own name, when it is a part of the owner, such as a column. */
  readonly part?: string;
}

/** Takes a qualified name apart. */
export function locate(qualifiedName: string): EntityPlace {
  const segments = qualifiedName.split('/').slice(3);
  if (segments[2] === processFolder) segments.splice(2, 1);
  const isInFolder = segments[2] === procedureFolder || segments[2] === functionFolder;
  const part = segments.splice(isInFolder ? 4 : 3).map(nameOf);
  return {
    owner: segments.join('/'),
    names: (isInFolder ? segments.toSpliced(2, 1) : segments).map(nameOf),
    part: part.length > 0 ? part.join('.') : undefined,
  };
}
