import { QuarrykitError } from '@quarrykit/objectstore';

/** Names one version of one schema. */
export interface IdsName {
  readonly namespace: string;
  readonly slug: string;
  readonly version: string;
}

/** A name in parts, or as `namespace/slug:version`. */
export type IdsLike = IdsName | string;

const NAMESPACE = /^(common|(client|private)(-[a-z\d][a-z\d-]*)?)$/;
const SLUG = /^[a-z\d][\w-]*$/i;
export const VERSION = /^v(\d+)\.\d+\.\d+(-[\da-zA-Z]+([.-][\da-zA-Z]+)*)?$/;

/** A name that has been checked, so that each part is fit to be a folder's name. */
export class IdsReference implements IdsName {
  readonly namespace: string;
  readonly slug: string;
  readonly version: string;

  constructor(ids: IdsLike) {
    const parts: unknown[] =
      typeof ids === 'string'
        ? (/^(.*)\/(.*):(.*)$/.exec(ids)?.slice(1) ?? [])
        : [ids.namespace, ids.slug, ids.version];
    const fits = (form: RegExp, part: unknown): boolean => typeof part === 'string' && form.test(part);
    if (![NAMESPACE, SLUG, VERSION].every((form, index) => fits(form, parts[index]))) {
      throw new QuarrykitError(
        'INVALID_IDS_NAME',
        `${JSON.stringify(ids)} does not name an IDS. Give a namespace (common, client-<org> or private-<org>), a slug and a version, as in "common/plate-reader:v1.0.0".`,
      );
    }
    [this.namespace, this.slug, this.version] = parts as [string, string, string];
  }

  toTuple(): [namespace: string, slug: string, version: string] {
    return [this.namespace, this.slug, this.version];
  }

  toString(): string {
    return `${this.namespace}/${this.slug}:${this.version}`;
  }

  /** With a bare `client` or `private` spelled out as this organisation's. */
  qualifiedFor(orgSlug: string): IdsReference {
    const { namespace, slug, version } = this;
    if (namespace !== 'client' && namespace !== 'private') return this;
    return new IdsReference({ namespace: `${namespace}-${orgSlug}`, slug, version });
  }

  /** The one organisation that may use the schema, if its namespace names one. */
  get owner(): string | undefined {
    return /-(.*)/.exec(this.namespace)?.[1];
  }
}
