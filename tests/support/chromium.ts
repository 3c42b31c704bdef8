import { chromium } from 'playwright-core';
import which from 'which';

const executablePath =
  process.env.CHROME_PATH ||
  ['chromium', 'chromium-browser', 'google-chrome']
    .map((name) => which.sync(name, { nothrow: true }))
    .find(Boolean);

/** With SKILLGAUGE_TEST_BROWSER=1, a missing browser fails the tests instead. */
export const NO_BROWSER = !executablePath && process.env.SKILLGAUGE_TEST_BROWSER !== '1';

const ARGS = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-sync'];

export function launchBrowser() {
  if (!executablePath) throw new Error('Put chromium on PATH, or set CHROME_PATH.');
  return chromium.launch({ executablePath, args: ARGS });
}
