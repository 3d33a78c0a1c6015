import { chromium, type Browser } from 'playwright-core';
import { programPath } from './programs.js';

/** A headless Chromium, or undefined when none is installed. */
export async function startChromium(): Promise<Browser | undefined> {
  const executablePath = programPath('chromium');
  return executablePath === undefined ? undefined : chromium.launch({ executablePath });
}
