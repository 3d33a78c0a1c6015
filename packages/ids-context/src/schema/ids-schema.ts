import { createHash } from 'node:crypto';
import { messageOf, QuarrykitError, type ObjectLocation } from '@quarrykit/objectstore';
import { Ajv, type Options, type ValidateFunction } from 'ajv';
import { datacubeViolations } from './datacubes.js';
import { isObject, readJson, toDocumentText, type JsonObject } from './json.js';
import { IdsValidationError, violationOf, type Violation } from './violations.js';

const draft07: Options = {
  allErrors: true,
  verbose: true,
  logger: false,
  strict: false,
  strictNumbers: true,
  ownProperties: true,
  validateFormats: false,
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Draft-07 ignores what is beside a `$ref`.
  ignoreKeywordsWithRef: true,
  unicodeRegExp: false,
  code: {
    // Ajv copies all the errors so far after each `$ref` that fails, which is quadratic in a long array.
    process: (code) =>
      code.replace(/vErrors\.concat\(([\w.]+\.errors)\)/g, '($1.forEach((e) => vErrors.push(e)), vErrors)'),
  },
};

function compileDraft07(json: JsonObject): ValidateFunction {
  const ajv = new Ajv({ ...draft07, validateSchema: false });
  if (ajv.validateSchema(json) === true) return ajv.compile(json);
  // Ajv reports each branch of the meta-schema that failed. The first at each innermost place is the one that helps.
  const causes = ajv.errors!.filter(
    ({ instancePath: place }, index, all) =>
      all.findIndex(({ instancePath }) => instancePath === place) === index &&
      !all.some(({ instancePath }) => instancePath.startsWith(`${place}/`)),
  );
  throw new Error(
    causes
      .map(violationOf)
      .map(({ path, message }) => `#${path} ${message}`)
      .join('; '),
  );
}

/** A draft-07 schema, compiled when it is first used and then never again. */
export class IdsSchema {
  readonly json: JsonObject;
  /** What messages call it. */
  readonly name: string;
  #validate?: ValidateFunction;
  #digest?: string;

  constructor(json: unknown, name = 'the schema') {
    if (!isObject(json)) throw new QuarrykitError('INVALID_SCHEMA', `${name} is not a JSON object.`);
    this.json = json;
    this.name = name;
  }

  static async read({ store, key }: ObjectLocation, name = store.locate(key)): Promise<IdsSchema> {
    return new IdsSchema((await readJson(store.get(key), store.locate(key))).value, name);
  }

  /** The same for schemas with the same content. */
  get digest(): string {
    return (this.#digest ??= createHash('sha256').update(JSON.stringify(this.json)).digest('hex'));
  }

  /** Fails with `INVALID_SCHEMA` unless this is sound draft-07 whose references all lie within it. */
  compile(): ValidateFunction {
    try {
      return (this.#validate ??= compileDraft07(this.json));
    } catch (cause) {
      const message = `${this.name} is not a usable draft-07 schema: ${messageOf(cause)}.`;
      throw new QuarrykitError('INVALID_SCHEMA', message, { cause });
    }
  }

  /** All that is wrong with a document as JSON would store it, the shapes of its datacubes included. */
  violations(document: unknown): Violation[] {
    const validate = this.compile();
    // Most documents pass as they are, and are spared the copy.
    if (validate(document)) return datacubeViolations(document);
    const stored: unknown = JSON.parse(toDocumentText(document));
    const errors = validate(stored) ? [] : validate.errors!.map(violationOf);
    validate.errors = null;
    return errors.concat(datacubeViolations(stored));
  }

  /** Gives true, or throws an `IdsValidationError`. */
  validate(document: unknown, subject = 'The document'): true {
    const violations = this.violations(document);
    if (violations.length > 0) throw new IdsValidationError(subject, this.name, violations);
    return true;
  }
}
