type Scalar = string | number | bigint | boolean | Date;

/** A test of one column, against values as they appear in rows. As in SQL, a null passes only `is null`. */
export type Condition =
  | readonly [column: string, operator: '=' | '!=' | '<' | '<=' | '>' | '>=', value: Scalar]
  | readonly [column: string, operator: 'in' | 'not in', values: readonly Scalar[]]
  | readonly [column: string, operator: 'is null' | 'is not null'];

/** Keeps the rows that pass every condition. */
export type Filter = readonly Condition[];

/** What is known of a column in part of a file, as row values. What is left out is unknown. */
export interface ColumnBounds {
  readonly min?: Scalar;
  readonly max?: Scalar;
  readonly hasNulls?: boolean;
  readonly allNull?: boolean;
}
