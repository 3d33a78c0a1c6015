import type { RawRow } from '../raw/columns.js';
import type { InSchema } from './containers.js';
import { copied, type Copy } from './copied.js';
import { reference, type Entity } from './entity.js';
import type { Links } from './links.js';
import { functionFolder, procedureFolder, routineSegment } from './names.js';

type RoutineRow = RawRow<'procedure'>;

const procedureCopies: readonly Copy[] = [
  ['description', 'remarks'],
  ['sourceCreatedBy', 'source_owner'],
  ['definition', 'procedure_definition'],
  ['subType', 'procedure_type', '-1'],
];

const functionCopies: readonly Copy[] = [
  ['description', 'remarks'],
  ['sourceCreatedBy', 'source_owner'],
  ['functionDefinition', 'procedure_definition'],
  ['functionReturnType', 'data_type'],
  ['functionLanguage', 'function_language'],
  ['functionArguments', 'arguments', []],
];

export function isFunction(row: RoutineRow): boolean {
  return /function/i.test(row.procedure_type ?? '');
}

export function routineEntity(row: RoutineRow, links: Links['procedure'], schema: InSchema): Entity {
  const { schemaName, schemaQualifiedName } = schema;
  const name = row.procedure_name;
  const last = routineSegment(name, row.argument_types);

  if (!isFunction(row)) {
    return {
      typeName: 'Procedure',
      status: 'ACTIVE',
      attributes: {
        name,
        qualifiedName: `${schemaQualifiedName}/${procedureFolder}/${last}`,
        ...copied(row, procedureCopies),
        atlanSchema: links.inSchema ? reference('Schema', schemaQualifiedName) : undefined,
      },
      customAttributes: { arguments: row.arguments ?? undefined },
    };
  }
  const functionSchema = {
    ...reference('Schema', schemaQualifiedName),
    isIncomplete: true,
    attributes: { qualifiedName: schemaQualifiedName, name: schemaName },
  };
  return {
    typeName: 'Function',
    status: 'ACTIVE',
    attributes: {
      name,
      qualifiedName: `${schemaQualifiedName}/${links.sharesName ? `${functionFolder}/` : ''}${last}`,
      functionType: /^(TABLE|SETOF)\b/i.test(row.data_type ?? '') ? 'Tabular' : 'Scalar',
      ...copied(row, functionCopies),
      functionSchema: links.inSchema ? functionSchema : undefined,
    },
  };
}
