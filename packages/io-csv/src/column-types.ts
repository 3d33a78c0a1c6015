import { isBytes, isText as isPlainText, valueType } from '@quarrykit/io-core';
import { type DataType, Type } from 'apache-arrow';

const isOneOf =
  (...ids: Type[]) =>
  (type: DataType): boolean =>
    ids.includes(valueType(type).typeId);

export const isText = (type: DataType): boolean => isPlainText(valueType(type));
export const isBinary = (type: DataType): boolean => isBytes(valueType(type));
export const isNumeric = isOneOf(Type.Int, Type.Float, Type.Decimal, Type.Duration);
const isOtherScalar = isOneOf(Type.Null, Type.Bool, Type.Date, Type.Time, Type.Timestamp);

/** Whether `""` is a value of the type, and not another way to write null. */
export const holdsText = (type: DataType): boolean => isText(type) || isBinary(type);

export const isWritable = (type: DataType): boolean =>
  holdsText(type) || isNumeric(type) || isOtherScalar(type);
