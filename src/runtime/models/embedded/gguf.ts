import {
  GGMLQuantizationType,
  type GGUFTypedMetadata,
  GGUFValueType,
  serializeGgufMetadata,
} from '@huggingface/gguf';

export type TypedMetadata = Record<string, { type: GGUFValueType; value: unknown; subType?: GGUFValueType }>;

export interface TensorShape {
  name: string;
  /** Row-major, as in PyTorch. */
  shape: number[];
}

const ALIGNMENT = 32;
const BLOCK_VALUES = 32;
const BLOCK_BYTES = 2 + BLOCK_VALUES;
/** `setFloat16` rounds ties to even, which would change the digest of a converted file, and so its trial keys. */
const ROUND_TIES_UP = 1 + Number.EPSILON;

const alignSize = (bytes: number): number => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
const isMatrix = (shape: number[]): boolean => shape.length > 1;

const getEncodedSize = (valueCount: number, shape: number[]): number =>
  isMatrix(shape) ? (valueCount / BLOCK_VALUES) * BLOCK_BYTES : valueCount * 4;
const getTensorSize = (shape: number[]): number =>
  getEncodedSize(
    shape.reduce((product, size) => product * size, 1),
    shape,
  );

/** The float32 value of each bfloat16, which is its upper 16 bits. */
const BFLOAT16_VALUES = new Float32Array(
  Uint32Array.from({ length: 1 << 16 }, (_, bits) => bits << 16).buffer,
);
const MAGNITUDE_MASK = 0x7fff;

/** Encodes the part of a GGUF file that precedes the tensor data. */
export function encodeHeader(metadata: TypedMetadata, tensors: TensorShape[]): Buffer {
  const counts = {
    version: { type: GGUFValueType.UINT32, value: 3 },
    tensor_count: { type: GGUFValueType.UINT64, value: BigInt(tensors.length) },
  };
  const parts = [serializeGgufMetadata({ ...counts, ...metadata } as GGUFTypedMetadata, { alignment: 1 })];
  let offset = 0;
  for (const { name, shape } of tensors) {
    const type = isMatrix(shape) ? GGMLQuantizationType.Q8_0 : GGMLQuantizationType.F32;
    parts.push(
      encodeUint64(name.length),
      Buffer.from(name),
      encodeUint32(shape.length),
      ...shape.toReversed().map(encodeUint64),
      encodeUint32(type),
      encodeUint64(offset),
    );
    offset += alignSize(getTensorSize(shape));
  }
  return Buffer.concat(parts, alignSize(parts.reduce((sum, part) => sum + part.length, 0)));
}

/** The bytes between the data of a tensor with `shape` and the next tensor. */
export const encodePadding = (shape: number[]): Uint8Array =>
  new Uint8Array(alignSize(getTensorSize(shape)) - getTensorSize(shape));

/** Encodes bfloat16 values of a matrix as Q8_0 (one float16 scale for each 32 int8 values), and of a vector as float32. */
export function encodeValues(bfloat16Bits: Uint16Array, shape: number[]): Uint8Array {
  if (!isMatrix(shape)) return new Uint8Array(Uint32Array.from(bfloat16Bits, (bits) => bits << 16).buffer);
  const bytes = new Uint8Array(getEncodedSize(bfloat16Bits.length, shape));
  const view = new DataView(bytes.buffer);
  const values = BFLOAT16_VALUES;
  for (let start = 0, byteOffset = 0; start < bfloat16Bits.length; start += BLOCK_VALUES) {
    // Magnitudes are ordered as their bits are. The mask avoids a branch that the CPU cannot predict.
    let maxBits = 0;
    for (let index = start; index < start + BLOCK_VALUES; index++) {
      const difference = maxBits - ((bfloat16Bits[index] as number) & MAGNITUDE_MASK);
      maxBits -= difference & (difference >> 31);
    }
    const maxMagnitude = values[maxBits] as number;
    view.setFloat16(byteOffset, (maxMagnitude / 127) * ROUND_TIES_UP, true);
    byteOffset += 2;
    const factor = maxBits === 0 ? 0 : 127 / maxMagnitude;
    for (let index = start; index < start + BLOCK_VALUES; index++)
      bytes[byteOffset++] = Math.floor((values[bfloat16Bits[index] as number] as number) * factor + 0.5);
  }
  return bytes;
}

const encodeUint32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
const encodeUint64 = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
