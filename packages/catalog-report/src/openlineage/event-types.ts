export interface DatasetName {
  readonly namespace: string;
  readonly name: string;
}

export interface Facet {
  readonly _producer: string;
  readonly _schemaURL: string;
  readonly [field: string]: unknown;
}

export interface BaseEvent {
  readonly eventTime: string;
  readonly producer: string;
  readonly schemaURL: string;
}

interface DatasetEvent extends BaseEvent {
  readonly dataset: DatasetName & { readonly facets: Readonly<Record<string, Facet>> };
}

interface JobEvent extends BaseEvent {
  readonly job: DatasetName;
  readonly inputs: readonly DatasetName[];
  readonly outputs: readonly DatasetName[];
}

/** The two static events of OpenLineage 2-0-2, which describe what exists and not what ran. */
export type OpenLineageEvent = DatasetEvent | JobEvent;
