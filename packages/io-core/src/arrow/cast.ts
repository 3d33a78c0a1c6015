import { type Data, DataType, type Field, type RecordBatch, type Schema, Type } from 'apache-arrow';
import { isAllNull } from './bitmap.js';
import { buildColumn, isListType, missingValue, rowOfItem } from './build-column.js';
import { joinValidity } from './concat.js';
import { dataMaker } from './data-maker.js';
import { doesNotFit, reportingMisfits, type RowPlace, undeclaredField, within } from './misfit.js';
import { fillIntegers, readIntegers } from './numbers.js';
import { itemsOf, readColumn } from './read-column.js';
import { batchOf } from './rows.js';
import { dataFromSpans, hasSpans, isText, offsetsFor, spansOf } from './spans.js';
import { fieldsOf, sameSchema, sameType } from './unify.js';

/**
 * The batch with exactly the columns of `schema`: others are dropped, missing ones are null, and types are converted.
 * A value that would change is an error that names its column and row.
 * Columns that need no conversion are shared, and a batch that needs none is returned as it is.
 */
export function castBatch(batch: RecordBatch, schema: Schema, place: RowPlace = {}): RecordBatch {
  if (sameSchema(batch.schema, schema)) return batch;
  const columns = reportingMisfits(place, () => castFields(batch.data, schema.fields));
  return batchOf(schema, batch.numRows, columns);
}

function castFields(struct: Data, fields: readonly Field<DataType>[]): Data[] {
  const byName = new Map(fieldsOf(struct.type).map(({ name }, i) => [name, struct.children[i]!]));
  const nulls = (type: DataType): Data => buildColumn(new Array<null>(struct.length), type);
  return fields.map(({ name, type, nullable }) =>
    within(`.${name}`, () => {
      const source = byName.get(name);
      const data = source ? castColumn(source, type) : nulls(type);
      if (!nullable) requireValues(data, struct);
      return data;
    }),
  );
}

function requireValues(data: Data, parent?: Data): void {
  if (data.nullCount === 0) return;
  for (let i = 0; i < data.length; i++) {
    if ((isAllNull(data) || !data.getValid(i)) && parent?.getValid(i) !== false) throw missingValue(i);
  }
}

function castColumn(data: Data, type: DataType): Data {
  const from = data.type;
  if (sameType(from, type)) return withType(data, type);
  if (isAllNull(data)) return buildColumn(new Array<null>(data.length), type);
  const validity = joinValidity([data]);
  const rebuilt = dataMaker(type, data.length, validity);

  if (hasSpans(from) && hasSpans(type) && isText(from) === isText(type)) {
    const { offsets, bytes } = spansOf(data);
    return dataFromSpans(type, { offsets: offsets.subarray(0, data.length + 1), bytes }, validity);
  }
  if (DataType.isStruct(from) && DataType.isStruct(type)) {
    refuseLostFields(data, type);
    return rebuilt(undefined, undefined, castFields(data, type.children));
  }
  if (
    isListType(from) &&
    isListType(type) &&
    ![from, type].some(({ typeId }) => typeId === Type.FixedSizeList)
  ) {
    const { items, offsets } = itemsOf(data);
    const field = fieldsOf(type)[0]!;
    const castItems = (): Data => {
      const cast = castColumn(items, field.type);
      if (!field.nullable) requireValues(cast);
      return cast;
    };
    return rebuilt(offsetsFor(type, offsets), undefined, [within('[]', castItems, rowOfItem(offsets))]);
  }
  if (DataType.isDuration(from) && DataType.isDuration(type)) {
    const [per, to] = [1000n ** BigInt(from.unit), 1000n ** BigInt(type.unit)];
    const ticks = readIntegers(data).map((value, i) => {
      if (!data.getValid(i)) return null;
      if ((BigInt(value) * to) % per !== 0n) throw doesNotFit(i, value, type, 'no digits below its unit');
      return (BigInt(value) * to) / per;
    });
    return rebuilt(undefined, fillIntegers(ticks, type, { bitWidth: 64, isSigned: true }));
  }
  return castValues(data, type);
}

/** The general way: through the values of rows, which are exact for every type. */
function castValues(data: Data, type: DataType): Data {
  const values = readColumn(data);
  const cast = buildColumn(values, type);
  if (type.typeId === Type.Float) {
    const changed = readColumn(cast).findIndex(
      (value, i) => typeof values[i] === 'number' && !Object.is(value, values[i]),
    );
    if (changed >= 0) throw doesNotFit(changed, values[changed], type, 'fewer digits');
  }
  return cast;
}

function refuseLostFields(struct: Data, type: DataType): void {
  const kept = new Set(fieldsOf(type).map(({ name }) => name));
  fieldsOf(struct.type).forEach(({ name }, c) => {
    const child = struct.children[c]!;
    if (kept.has(name) || isAllNull(child)) return;
    const present = readColumn(child).findIndex((value) => value !== null);
    throw undeclaredField(present, name);
  });
}

/** Relabels a column with an equal type, whose dictionary ids are those of the schema that it joins. */
function withType(data: Data, type: DataType): Data {
  if (data.type === type) return data;
  const children = fieldsOf(type).map((field, c) => withType(data.children[c]!, field.type));
  return data.clone(type, data.offset, data.length, undefined, undefined, children);
}
