export type Attributes = Record<string, unknown>;

/** One line of a run's output. Attributes that are undefined are not written. */
export interface Entity {
  typeName: string;
  status: 'ACTIVE' | 'DELETED';
  attributes: Attributes & { name: string; qualifiedName: string };
  customAttributes?: Attributes;
}

/** Points at another entity, which is always in the same output. */
export interface Reference {
  typeName: string;
  attributes?: Attributes;
  uniqueAttributes: { qualifiedName: string };
}

/** The attributes that every entity of a run carries. */
export interface Stamp {
  readonly connectionQualifiedName: string;
  readonly connectionName: string;
  readonly connectorName: string;
  readonly tenantId: string;
  readonly lastSyncWorkflowName: string;
  readonly lastSyncRun: string;
  /** When the run began, in milliseconds since 1970. */
  readonly lastSyncRunAt: number;
}

export function reference(typeName: string, qualifiedName: string): Reference {
  return { typeName, attributes: {}, uniqueAttributes: { qualifiedName } };
}
