import * as z from 'zod';

export interface Tensor {
  name: string;
  dtype: string;
  shape: number[];
  byteCount: number;
}

/** Reads a stream of chunks in pieces of the caller's size. Disposal cancels the stream. */
export interface ByteReader extends AsyncDisposable {
  /** Rejects if the stream has fewer than `byteCount` bytes left. The result is aligned to 2 bytes. */
  readBytes(byteCount: number): Promise<Buffer>;
  /** Consumes the rest of the stream, so that an error at its end is thrown. */
  drain(): Promise<void>;
}

const tensorEntrySchema = z.object({
  dtype: z.string(),
  shape: z.array(z.number()),
  data_offsets: z.tuple([z.number(), z.number()]),
});

const LENGTH_BYTES = 8;
/** The format's own limit. */
const MAX_HEADER_BYTES = 100e6;

export function createByteReader(chunks: AsyncGenerator<Uint8Array>): ByteReader {
  let pending: Uint8Array = new Uint8Array();
  return {
    async readBytes(byteCount) {
      const bytes = Buffer.allocUnsafeSlow(byteCount);
      for (let offset = 0; offset < byteCount;) {
        if (pending.length === 0) pending = (await chunks.next()).value;
        if (!pending) throw new RangeError('the file is truncated');
        const part = pending.subarray(0, byteCount - offset);
        bytes.set(part, offset);
        offset += part.length;
        pending = pending.subarray(part.length);
      }
      return bytes;
    },
    async drain() {
      for await (const _chunk of chunks);
    },
    [Symbol.asyncDispose]: async () => void (await chunks.return(undefined)),
  };
}

/** Reads the header of a safetensors file. The tensors' data follows it in the returned order, without gaps. */
export async function readTensorList(reader: ByteReader): Promise<Tensor[]> {
  const headerBytes = Number((await reader.readBytes(LENGTH_BYTES)).readBigUInt64LE());
  if (headerBytes > MAX_HEADER_BYTES) throw new RangeError('the header is too long');
  const { __metadata__, ...header } = JSON.parse((await reader.readBytes(headerBytes)).toString());
  return Object.entries(z.record(z.string(), tensorEntrySchema).parse(header))
    .sort(([, a], [, b]) => a.data_offsets[0] - b.data_offsets[0])
    .map(
      ([
        name,
        {
          dtype,
          shape,
          data_offsets: [start, end],
        },
      ]) => ({ name, dtype, shape, byteCount: end - start }),
    );
}
