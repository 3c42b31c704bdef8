import { hash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';

const SECURITY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    // CodeMirror inserts style elements.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** Any port, since SSH or a container may forward the server's port to another one. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

/**
 * Refuses a request with a foreign `Host` or `Origin`, or whose first path segment is not `token`.
 * The token is not a cookie, because a browser sends cookies to every port of a host.
 */
export function createGuard(token: string): MiddlewareHandler {
  const hashToken = (text: string): Buffer => hash('sha256', text, 'buffer');
  return async (context, next) => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) context.header(name, value);
    const { host = '', origin } = context.req.header();
    if (!LOOPBACK_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`)) {
      const message = 'The Host or Origin header of this request is not that of the workbench.';
      return context.json({ error: { code: 'foreign-origin', message } }, 403);
    }
    if (timingSafeEqual(hashToken(context.req.path.split('/')[1] ?? ''), hashToken(token))) return next();
    // A disconnected page verifies this before it sends the token again: another program may have taken the port.
    const challenge = context.req.query('challenge');
    if (challenge) context.header('x-token-proof', hash('sha256', `${challenge}:${token}`));
    const message = 'This URL has no valid token. Open the URL that `skillgauge ui` printed.';
    return context.req.method === 'GET'
      ? context.text(message, 401)
      : context.json({ error: { code: 'bad-token', message } }, 401);
  };
}
