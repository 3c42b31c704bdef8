import { STATUS_CODES } from 'node:http';
import type { SecureFetch } from 'just-bash';
import type { RequestHandler } from '../http/responder.ts';

/** Python code that routes `urlopen` through just-bash's `jb_http` module, since the interpreter has no sockets. */
export const URLLIB_ADAPTER = `import email, io, jb_http, urllib.request, urllib.response
class Adapter(urllib.request.BaseHandler):
    def default_open(self, request):
        reply = jb_http.request(request.get_method(), request.full_url, data=request.data and request.data.decode())
        headers = email.message_from_string("".join(f"{name}: {value}\\n" for name, value in reply.headers.items()))
        response = urllib.response.addinfourl(io.BytesIO(reply.content), headers, request.full_url, reply.status_code)
        response.msg = response.reason = reply.reason
        return response
urllib.request.install_opener(urllib.request.build_opener(Adapter))`;

/** Returns the `fetch` of just-bash's `curl` and Python. It calls `respond`, and opens no connection. */
export function createStubFetch(respond: RequestHandler, reportGap: (feature: string) => void): SecureFetch {
  return async (address, { method = 'GET', body: requestBody = '' } = {}) => {
    const url = new URL(address).href;
    const { status, headers, body } = respond({ method, url }, Buffer.from(requestBody));
    // just-bash's curl has no way to say that `-L` is absent.
    if (status >= 300 && status < 400) reportGap('HTTP redirects');
    const statusText = STATUS_CODES[status] ?? '';
    return {
      status,
      statusText,
      headers,
      url,
      body: new TextEncoder().encode(method === 'HEAD' ? '' : body),
    };
  };
}
