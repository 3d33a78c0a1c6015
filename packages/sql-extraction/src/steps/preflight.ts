import { createHash } from 'node:crypto';
import { countOf, joinKey, QuarrykitError } from '@quarrykit/objectstore';
import type { Address, CheckResult, Connector } from '../connector/connector.js';
import { rowsOf } from '../connector/results.js';
import { addressOf, openSource, sourceFor, type OpenSource, type Source } from '../connector/source.js';
import { rawColumns } from '../raw/columns.js';
import type { DatabaseFailure, Run, WorkflowArgs } from '../run/contract.js';
import { manifestName } from '../run/manifest.js';
import { scopeOf, type Metadata, type Scope } from '../scope.js';
import { listOf } from '../wording.js';
import type { StepContext } from './context.js';
import { openOrRefusal, scan } from './scan.js';

interface SchemaInScope {
  readonly database: string;
  readonly schema: string;
  /** Tables and views that the filters keep. */
  readonly tables: number;
}

export interface PreflightReport {
  readonly connector: string;
  readonly address: Address;
  /** `databaseSchemaCheck`, `tablesCheck`, `versionCheck`, and the connector's own. */
  readonly checks: Readonly<Record<string, CheckResult>>;
  /** The readable databases in scope. Undefined when the connector has no database query. */
  readonly databases?: readonly string[];
  readonly schemas: readonly SchemaInScope[];
  readonly failures: readonly DatabaseFailure[];
  readonly warnings: readonly string[];
}

/** Schemas with their numbers of tables in scope, by database. A database that was not opened has none. */
type Survey = Map<string, Map<string, number> | undefined>;

const sortable = (version: string): string => version.replace(/\d+/g, (part) => part.padStart(10, '0'));

async function checkVersion(open: OpenSource, { queries, minimumVersion }: Connector): Promise<CheckResult> {
  const [row] = queries.version
    ? await rowsOf(open.run('version', queries.version, { database: undefined, hasSchema: () => true }))
    : [];
  const version = /\d+(\.\d+)*/.exec(String(row?.version))?.[0];
  if (!version) return { success: true, message: 'The server does not state its version.' };
  const success = sortable(version) >= sortable(minimumVersion ?? '0');
  const need = success ? '' : `, and the connector needs ${minimumVersion!} or later`;
  return { success, message: `The server's version is ${version}${need}.` };
}

async function surveyDatabase(
  open: OpenSource,
  { queries }: Connector,
  database: string | undefined,
  scope: Scope,
  survey: Survey,
): Promise<void> {
  const count = ([name = '', schema = '']: readonly string[], tables: number): void => {
    const schemas = survey.get(name) ?? new Map<string, number>();
    survey.set(name, schemas.set(schema, (schemas.get(schema) ?? 0) + tables));
  };
  if (database !== undefined) survey.set(database, new Map());
  if (queries.schema) {
    // Every schema is listed, so that a filter that matches none can be told what there is.
    for await (const { runs } of scan(open, {
      kind: 'schema',
      query: queries.schema,
      database,
      scope: scopeOf({}),
    })) {
      for (const { values } of runs) count(values, 0);
    }
  }
  const query = queries.tableNames ?? queries.table;
  if (!query) return;
  for await (const { runs } of scan(open, {
    kind: 'table',
    query,
    database,
    scope,
    required: rawColumns.table.place,
  })) {
    for (const { start, end, values } of runs) count(values, scope.has(...values) ? end - start : 0);
  }
}

function checkScope(
  survey: Survey,
  scope: Scope,
  address: Address,
  schemas: readonly SchemaInScope[],
  failures: readonly DatabaseFailure[],
): CheckResult {
  const databases = [...survey].filter(([name, found]) => found && scope.has(name));
  const isNarrowed = scope.hasIncludeFilter || address.schema !== undefined;
  const isEmptyServer = !isNarrowed && survey.size === 0;
  if (
    schemas.length > 0 ||
    isEmptyServer ||
    (!isNarrowed && databases.some(([, found]) => found!.size === 0))
  ) {
    return {
      success: true,
      message: `${countOf(schemas.length, 'schema')} in ${countOf(databases.length, 'database')} in scope.`,
    };
  }
  if (failures.length > 0) return { success: false, message: failures.map(({ reason }) => reason).join(' ') };
  const existing = [...survey].flatMap(([name, found]) =>
    found?.size ? [...found.keys()].map((schema) => `${name}.${schema}`) : [name],
  );
  const subject = scope.hasIncludeFilter ? 'The filters match' : 'The URL and the exclude filter leave';
  return {
    success: false,
    message: `${subject} nothing; the server has ${listOf(existing, 40) || 'no database'}.`,
  };
}

/** Logs in, once before anything else, so that a wrong password costs one attempt. */
export async function inspectSource(
  source: Source,
  metadata: Metadata,
  signal: AbortSignal,
): Promise<PreflightReport> {
  const { connector } = source;
  const address = addressOf(source);
  const scope = scopeOf(metadata, address);
  const checks: Record<string, CheckResult> = {};
  const survey: Survey = new Map();
  const failures: DatabaseFailure[] = [];

  const home = await openOrRefusal(source, address.database, signal);
  // The URL's database is only the way in when the filter says what to read.
  if (home instanceof Error && !scope.hasIncludeFilter) throw home;
  await using entry = home instanceof Error ? await openSource(source, undefined, signal) : home;

  checks.versionCheck = await checkVersion(entry, connector);
  const report = { connector: connector.name, address, checks, failures };
  if (!checks.versionCheck.success) return { ...report, schemas: [], warnings: [] };
  for (const [name, check] of Object.entries(connector.checks ?? {})) checks[name] = await entry.call(check);

  const query = connector.queries.database;
  if (query) {
    for await (const { runs } of scan(entry, { kind: 'database', query, database: undefined, scope })) {
      for (const { values } of runs) survey.set(values[0]!, undefined);
    }
  }
  const inScope = query && [...survey.keys()].filter((name) => scope.has(name));
  for (const database of inScope || [undefined]) {
    if (entry === home && (database === undefined || database === address.database)) {
      await surveyDatabase(entry, connector, database, scope, survey);
      continue;
    }
    const opened = await openOrRefusal(source, database, signal);
    if (opened instanceof Error) {
      failures.push({ database: database!, reason: opened.message });
      continue;
    }
    await using open = opened;
    await surveyDatabase(open, connector, database, scope, survey);
  }

  const schemas = [...survey].flatMap(([database, found]) =>
    [...(found ?? [])]
      .filter(([schema]) => scope.has(database, schema))
      .map(([schema, tables]) => ({ database, schema, tables })),
  );
  checks.databaseSchemaCheck = checkScope(survey, scope, address, schemas, failures);
  checks.tablesCheck = {
    success: true,
    message: `${countOf(tableCount(schemas), 'table')} in scope, views included.`,
  };
  const unmatched = scope.unmatched(
    new Map([...survey].map(([name, found]) => [name, found && [...found.keys()]])),
  );
  return {
    ...report,
    databases: inScope ? inScope.filter((name) => survey.get(name)) : undefined,
    schemas,
    warnings: [
      ...unmatched.map((pattern) => `"${pattern}" in the include filter matches nothing.`),
      ...Object.values(checks).flatMap(({ warning }) => warning ?? []),
    ],
  };
}

function tableCount(schemas: readonly SchemaInScope[]): number {
  return schemas.reduce((sum, { tables }) => sum + tables, 0);
}

/** Throws `PREFLIGHT_FAILED` with the message of every check that failed. */
function requirePassed({ checks }: PreflightReport): void {
  const failed = Object.values(checks).filter(({ success }) => !success);
  if (failed.length > 0)
    throw new QuarrykitError('PREFLIGHT_FAILED', failed.map(({ message }) => message).join(' '));
}

export async function preflightCheck(context: StepContext, args: WorkflowArgs): Promise<Run> {
  const { store, signal } = context;
  if (await store.head(joinKey(args.outputPath, manifestName), { signal })) {
    throw new QuarrykitError(
      'RUN_EXISTS',
      `${store.locate(args.outputPath)} already holds a finished run; use another run id.`,
    );
  }
  const source = sourceFor(context.connectors, await context.resolveCredential(args.credentialGuid));
  const report = await inspectSource(source, args.metadata, signal);
  requirePassed(report);

  const {
    connector,
    address: { server, ...home },
    databases,
    failures,
    checks,
    warnings,
  } = report;
  const id = createHash('sha256').update(`${connector}\n${server}`).digest('hex').slice(0, 12);
  context.onProgress?.({ step: 'preflight', count: tableCount(report.schemas), done: true });
  return {
    ...args,
    connector,
    server,
    connectionName: args.connectionName ?? server,
    connectionQualifiedName: args.connectionQualifiedName ?? `default/${connector}/${id}`,
    home,
    databases,
    tableCount: tableCount(report.schemas),
    failures,
    checks,
    warnings,
  };
}
