export type { OpenLineageEvent } from './openlineage/event-types.js';
export { openLineageEvents, type OpenLineageOptions } from './openlineage/events.js';
export { writeReport, type ReportOptions, type WrittenReport } from './report/write-report.js';
