import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { PreciseDate } from '../../src/arrow/index.js';

export const field = (name, type) => new arrow.Field(name, type, true);
export const mapOf = (key, value) =>
  new arrow.Map_(
    new arrow.Field('entries', new arrow.Struct([new arrow.Field('key', key), field('value', value)])),
  );

const narrow = (n) => (Number.isSafeInteger(Number(n)) ? Number(n) : n);
const integer = (min, max) => fc.bigInt({ min, max }).map(narrow);
const text = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 60, size: 'max' }),
  fc.constant('same'),
);
const orNull = (values) => fc.option(values, { freq: 4 });
const record = (fields) => fc.record(fields, { noNullPrototype: true });
const decimal = (precision, scale) =>
  fc.bigInt({ min: 1n - 10n ** BigInt(precision), max: 10n ** BigInt(precision) - 1n }).map((n) => {
    const digits = String(n < 0 ? -n : n).padStart(scale + 1, '0');
    return `${n < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  });
const date = fc.date({ noInvalidDate: true });
const day = date.map((d) => d.toISOString().split('T')[0]);
const precise = (step) =>
  fc
    .tuple(fc.integer({ min: -9e12, max: 9e12 }), fc.nat(1e6 / step - 1))
    .map(([ms, ticks]) => (ticks ? new PreciseDate(ms, ticks * step) : new Date(ms)));
const clock = fc.nat(86_399).map((s) => new Date(s * 1000).toISOString().slice(11, 19));

/** Each Arrow type, with the values that it has in rows. */
export const everyType = {
  null: [new arrow.Null(), fc.constant(null)],
  bool: [new arrow.Bool(), fc.boolean()],
  int8: [new arrow.Int8(), integer(-128n, 127n)],
  uint16: [new arrow.Uint16(), integer(0n, 65_535n)],
  uint32: [new arrow.Uint32(), integer(0n, 2n ** 32n - 1n)],
  int64: [
    new arrow.Int64(),
    fc.oneof(integer(-(2n ** 63n), 2n ** 63n - 1n), integer(-(2n ** 54n), 2n ** 54n), fc.integer()),
  ],
  uint64: [new arrow.Uint64(), integer(0n, 2n ** 64n - 1n)],
  float16: [new arrow.Float16(), fc.constantFrom(0, -0, 1.5, 65_504, 2 ** -24, 2 ** -14, NaN, -Infinity)],
  float32: [new arrow.Float32(), fc.float()],
  float64: [new arrow.Float64(), fc.double()],
  decimal: [new arrow.Decimal(2, 9), decimal(9, 2)],
  decimal128: [new arrow.Decimal(4, 38), fc.oneof(decimal(38, 4), decimal(17, 4))],
  decimal256: [new arrow.Decimal(10, 76, 256), decimal(76, 10)],
  utf8: [new arrow.Utf8(), text],
  largeUtf8: [new arrow.LargeUtf8(), text],
  utf8View: [new arrow.Utf8View(), text],
  binary: [new arrow.Binary(), fc.uint8Array()],
  largeBinary: [new arrow.LargeBinary(), fc.uint8Array()],
  binaryView: [new arrow.BinaryView(), fc.uint8Array({ maxLength: 30, size: 'max' })],
  fixedBinary: [new arrow.FixedSizeBinary(3), fc.uint8Array({ minLength: 3, maxLength: 3 })],
  date32: [new arrow.DateDay(), day],
  date64: [new arrow.DateMillisecond(), day],
  time32: [new arrow.TimeSecond(), clock],
  time64: [
    new arrow.TimeNanosecond(),
    fc.tuple(clock, fc.constantFrom('', '.120', '.000001', '.000000007')).map((p) => p.join('')),
  ],
  seconds: [new arrow.TimestampSecond(), fc.integer().map((s) => new Date(s * 1000))],
  millis: [new arrow.TimestampMillisecond('UTC'), date],
  micros: [new arrow.TimestampMicrosecond(), precise(1000)],
  nanos: [new arrow.TimestampNanosecond('Europe/Paris'), precise(1)],
  duration: [new arrow.DurationMicrosecond(), integer(-(2n ** 60n), 2n ** 60n)],
  interval: [
    new arrow.IntervalMonthDayNano(),
    record({ months: fc.integer(), days: fc.integer(), nanoseconds: integer(-(2n ** 60n), 2n ** 60n) }),
  ],
  dictionary: [new arrow.Dictionary(new arrow.Utf8(), new arrow.Int16()), text],
  list: [new arrow.List(field('item', new arrow.Utf8())), fc.array(orNull(text), { maxLength: 3 })],
  largeList: [new arrow.LargeList(field('item', new arrow.Bool())), fc.array(orNull(fc.boolean()))],
  fixedList: [
    new arrow.FixedSizeList(2, field('item', new arrow.Int32())),
    fc.array(orNull(fc.integer()), { minLength: 2, maxLength: 2 }),
  ],
  map: [
    mapOf(new arrow.Int32(), new arrow.Utf8()),
    fc.array(fc.tuple(fc.integer(), orNull(text)), { maxLength: 3 }).map((e) => new Map(e)),
  ],
  structs: [
    new arrow.List(
      field('item', new arrow.Struct([field('a', new arrow.Decimal(2, 9)), field('b', new arrow.Bool())])),
    ),
    fc.array(orNull(record({ a: orNull(decimal(9, 2)), b: orNull(fc.boolean()) })), { maxLength: 3 }),
  ],
};

export const schema = new arrow.Schema(Object.entries(everyType).map(([name, [type]]) => field(name, type)));

export const rowsOfEveryType = fc.array(
  record(Object.fromEntries(Object.entries(everyType).map(([name, [, values]]) => [name, orNull(values)]))),
  { maxLength: 20, size: 'max' },
);
