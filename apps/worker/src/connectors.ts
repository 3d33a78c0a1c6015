import { postgres } from '@quarrykit/connector-postgres';
import type { Connector } from '@quarrykit/sql-extraction';

/** The connectors of this deployment. Each loads its driver only when it connects. */
export const connectors: readonly Connector[] = [postgres];
