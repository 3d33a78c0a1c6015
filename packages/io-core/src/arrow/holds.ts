import type { Data, DataType, Null, Type } from 'apache-arrow';

/** Whether a column is of one of these types. Arrow's own tests narrow only its `type`. */
export function holds<T extends DataType = Null>(
  data: Data,
  ...ids: T['typeId'][] | Type[]
): data is Data<T> {
  return ids.includes(data.typeId);
}
