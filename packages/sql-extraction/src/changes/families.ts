/** Entities of one type under one parent, such as a table's columns, and the output folder that they are in. */
export type FamilyKey = readonly [output: string, typeName: string, parentQualifiedName: string];

/**
 * A family with the last segment of each member's qualified name and its fingerprint, as `a/print/b/print`.
 * One string, so that a million columns are cheap to store, and a table that is as it was takes one comparison.
 */
export type Family = readonly [...FamilyKey, members: string];

export const keyOf = (family: readonly string[]): string => `${family[0]!}/${family[1]!}/${family[2]!}`;

export function membersOf(members: string): Map<string, string> {
  const parts = members ? members.split('/') : [];
  const prints = new Map<string, string>();
  for (let index = 0; index < parts.length; index += 2) prints.set(parts[index]!, parts[index + 1]!);
  return prints;
}

export function joinMembers(members: Iterable<readonly [segment: string, print: string]>): string {
  return [...members].flat().join('/');
}

export function countMembers(members: string): number {
  let slashes = 0;
  for (let at = members.indexOf('/'); at >= 0; at = members.indexOf('/', at + 1)) slashes++;
  return Math.ceil(slashes / 2);
}

/** Joins the pieces of each family, which may lie in several chunks. */
export function byKey(pieces: Iterable<Family>): Map<string, Family> {
  const families = new Map<string, Family>();
  for (const piece of pieces) {
    const key = keyOf(piece);
    const earlier = families.get(key);
    families.set(key, earlier ? [piece[0], piece[1], piece[2], `${earlier[3]}/${piece[3]}`] : piece);
  }
  return families;
}
