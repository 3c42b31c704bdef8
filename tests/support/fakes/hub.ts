import { createHash } from 'node:crypto';
import { startHttpServer } from '../server.ts';

export const REPOSITORY = 'owner/tiny';

/**
 * A model hub with one repository, whose `files` map each path to a Buffer or JSON. `intercept({ firstByte, part },
 * response)` returns true to take over a range request. Returns `url`, and `ranges`: each range's first byte.
 */
export async function startFakeHub(files, intercept = () => false, repository = REPOSITORY) {
  const ranges = [];
  const toListEntry = ([path, content]) =>
    Buffer.isBuffer(content)
      ? { path, size: content.length, lfs: { oid: createHash('sha256').update(content).digest('hex') } }
      : { path, size: JSON.stringify(content).length };

  const server = await startHttpServer((request, response) => {
    if (request.path.startsWith(`/api/models/${repository}/tree/main`))
      return { json: Object.entries(files).map(toListEntry) };
    const content = files[request.path.replace(`/${repository}/resolve/main/`, '')];
    if (!Buffer.isBuffer(content)) return { status: content ? 200 : 404, json: content ?? {} };

    const range = /bytes=(\d+)-(\d+)/.exec(request.headers.range ?? '');
    const [firstByte, lastByte] = range ? [Number(range[1]), Number(range[2])] : [0, content.length - 1];
    if (range) ranges.push(firstByte);
    const part = content.subarray(firstByte, lastByte + 1);
    response.writeHead(range ? 206 : 200, {
      'accept-ranges': 'bytes',
      'content-length': part.length,
      ...(range && { 'content-range': `bytes ${firstByte}-${lastByte}/${content.length}` }),
    });
    if (!range || !intercept({ firstByte, part }, response)) response.end(part);
    return undefined;
  });
  return { ...server, ranges };
}
