/** What columns are commonly called. Where a file's types cannot tell its header from its data, this is all there is. */

/** Properties only: `customer` and `product` are as likely values. */
const PROPERTIES = new Set(
  `id key code number name surname username title label description comment comments note notes field column value
  type category group status role department source target date time age gender sex language colour color size unit
  amount price total count quantity email mail phone url address street city town state region country zip postcode
  location vorname nachname nummer datum ort stadt land abteilung nom prénom adresse ville pays nombre apellido fecha
  ciudad país`.split(/\s+/),
);

/** Such as `city`, `First name` or `sample_id`. */
export function isUsualName(text: string): boolean {
  const words = text.toLowerCase().split(/[ _-]/);
  return words.length <= 3 && PROPERTIES.has(words.at(-1)!);
}
