import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../support/chromium.ts';

export { NO_BROWSER } from '../support/chromium.ts';

/** Returns a function that opens a file offline. The test fails on any request, console message or page error. */
export function createPageOpener() {
  let browserPromise;
  afterAll(async () => (await browserPromise)?.close());
  return async (file, options = {}) => {
    browserPromise ??= launchBrowser();
    const page = await (await browserPromise).newPage({ offline: true, ...options });
    const { href } = pathToFileURL(file);
    const errors = [];
    page.on('request', (request) => request.url() !== href && errors.push(request.url()));
    page.on('console', (message) => errors.push(message.text()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('dialog', (dialog) => errors.push(`alert: ${dialog.message()}`) && dialog.dismiss());
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(href);
    return { page, errors };
  };
}
