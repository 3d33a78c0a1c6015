import { createHash } from 'node:crypto';
import { QuarrykitError } from '@quarrykit/objectstore';
import { z } from 'zod';

export interface Label {
  readonly name: string;
  readonly value: string;
}

export interface StoredLabel extends Label {
  readonly id: string;
}

export interface Attributes {
  readonly customMetadata?: Readonly<Record<string, string>>;
  readonly customTags?: readonly string[];
  readonly labels?: readonly Label[];
}

/** As `Attributes`, but null deletes a key of the metadata. */
export interface AttributeChanges extends Omit<Attributes, 'customMetadata'> {
  readonly customMetadata?: Readonly<Record<string, string | null>>;
}

export interface StoredAttributes extends Required<Attributes> {
  readonly labels: readonly StoredLabel[];
}

const text = (allowed: RegExp, marks: string): z.ZodString =>
  z.string().regex(allowed, `must be letters, digits, inner spaces and ${marks}`);
const key = text(/^(?! )[\w +-]+(?<! )$/, '- _ +');
const value = text(/^(?! )[\w +.,/-]+(?<! )$/, '- _ + . , /');
const labelText = z.string().regex(/^[^\\\r\n\uFFFE\uFFFF]+$/, 'must be one line of text, with no backslash');

export const labelsShape = z.array(z.strictObject({ name: labelText.max(128), value: labelText.max(256) }));
export const attributeFields = {
  customMetadata: z.record(key, value).optional(),
  customTags: z.array(text(/^[\w +./-]+$/, '- _ + . /').max(128)).optional(),
  labels: labelsShape.optional(),
};
export const changesShape = z.strictObject({
  ...attributeFields,
  customMetadata: z.record(key, value.nullable()).optional(),
});

export const NO_ATTRIBUTES: StoredAttributes = { customMetadata: {}, customTags: [], labels: [] };
const MAX_ENCODED = 1536;

/** A label's id follows from its text, so adding one twice changes nothing. */
export function withLabels(known: readonly StoredLabel[], added: readonly Label[]): StoredLabel[] {
  const idOf = ({ name, value }: Label): string =>
    createHash('sha256').update(`${name}\n${value}`).digest('hex').slice(0, 16);
  const all = [...known, ...added.map((label) => ({ id: idOf(label), ...label }))];
  return [...new Map(all.map((label) => [label.id, label])).values()];
}

/** Metadata and tags as the platform spells them in an object's headers. */
export function encodedAttributes({ customMetadata, customTags }: StoredAttributes): Record<string, string> {
  return {
    ts_integration_metadata: new URLSearchParams(customMetadata).toString(),
    ts_integration_tags: customTags.join(','),
  };
}

export function merged(known: StoredAttributes, changes: AttributeChanges): StoredAttributes {
  const entries = Object.entries({ ...known.customMetadata, ...changes.customMetadata });
  const result = {
    customMetadata: Object.fromEntries(
      entries.filter((entry): entry is [string, string] => entry[1] !== null),
    ),
    customTags: [...new Set([...known.customTags, ...(changes.customTags ?? [])])].sort(),
    labels: withLabels(known.labels, changes.labels ?? []),
  };
  const { length } = Object.values(encodedAttributes(result)).join('');
  if (length < MAX_ENCODED) return result;
  throw new QuarrykitError(
    'TOO_LARGE',
    `A file's metadata and tags must take under ${MAX_ENCODED} characters, and these take ${length}. Use labels for the rest.`,
  );
}

/** An output's attributes: its input's metadata and tags, and its own. */
export function inherited(input: StoredAttributes, own: Attributes): StoredAttributes {
  const repeated = [
    ...Object.keys(own.customMetadata ?? {}).filter((name) => Object.hasOwn(input.customMetadata, name)),
    ...(own.customTags ?? []).filter((tag) => input.customTags.includes(tag)),
  ];
  if (repeated.length === 0) return merged({ ...input, labels: [] }, own);
  throw new QuarrykitError(
    'INVALID_ARGUMENT',
    `An output inherits its input's metadata and tags, so it cannot set them again: ${repeated.join(', ')}.`,
  );
}
