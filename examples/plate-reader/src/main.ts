import type { Context, FilePointer, TaskInput } from '@quarrykit/ids-context';
import { parseExport } from './parse.js';
import { settingsOf } from './settings.js';

export async function main(input: TaskInput, context: Context): Promise<FilePointer> {
  const { body } = await context.readFile(input.inputFile);
  const logger = context.getLogger();
  const document = parseExport(body, settingsOf(context.pipelineConfig), (message) =>
    logger.log({ level: 'warn', message, file: input.inputFile.fileKey }),
  );
  return context.writeFile({ content: document, fileName: '0.json', fileCategory: 'IDS' });
}
