// A request's body, fixed once so that every attempt sends the same bytes.

import { goesOnAfter } from './requests.ts';

type Part = string | Uint8Array | Blob;

/** Bytes enter the wasm in pieces, because its memory never shrinks. */
const CHUNK_BYTES = 65536;

export interface FrozenBody {
  /** What to send. */
  value: BodyInit | null | undefined;
  /** What identifies it. */
  parts: Part[];
  /** A form's, which has its boundary. */
  type?: string | null;
  /** Set for a Request whose own body is sent as it comes. */
  clone?: Request;
}

export function freeze(body: unknown): FrozenBody | Promise<FrozenBody> {
  const tag = (body as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
  if (tag === 'FormData') return freezeForm(body as FormData);
  if (tag === 'Blob' || tag === 'File') return { value: body as Blob, parts: [body as Blob] };
  if (tag === 'ArrayBuffer') return ofBytes(new Uint8Array(body as ArrayBuffer).slice());
  if (ArrayBuffer.isView(body)) return ofBytes(new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice());
  const text = String(body);
  return { value: tag === 'URLSearchParams' ? new URLSearchParams(text) : text, parts: [text] };
}

/** Past `mostBytes`, the body is left to be streamed. */
export async function freezeRequest(request: Request, mostBytes: number): Promise<FrozenBody> {
  const clone = mostBytes < Infinity && request.body?.getReader && request.clone();
  if (clone && (await goesOnAfter(clone, mostBytes))) return { value: undefined, parts: [], clone };
  const bytes = new Uint8Array(await request.arrayBuffer());
  // Firefox has no `body` to say beforehand that there is none.
  return bytes.length > 0 || request.bodyUsed ? ofBytes(bytes) : { value: undefined, parts: [] };
}

function ofBytes(bytes: Uint8Array<ArrayBuffer>): FrozenBody {
  return { value: bytes, parts: [bytes] };
}

/** Each encoding of a form draws a new boundary, so it is encoded once, and identified by its fields. */
async function freezeForm(form: FormData): Promise<FrozenBody> {
  // `Response` would send another implementation's form as the text `[object FormData]`.
  const [own, parts] = [new FormData(), [] as Part[]];
  for (const [name, value] of [...form]) {
    const isOwn = typeof value === 'string' || value instanceof File;
    own.append(name, isOwn ? value : await ownFile(value));
    const head = typeof value === 'string' ? [name, value] : [name, value.name, value.type, value.size];
    parts.push(JSON.stringify(head), typeof value === 'string' ? '' : value);
  }
  const encoded = new Response(own);
  return { value: new Uint8Array(await encoded.arrayBuffer()), parts, type: encoded.headers.get('content-type') };
}

async function ownFile(file: File): Promise<File> {
  return new File([await file.arrayBuffer()], file.name, { type: file.type });
}

export async function* chunksOf(parts: Part[]): AsyncGenerator<Uint8Array, undefined> {
  for (const part of parts) {
    if (typeof part === 'string') yield* pieces(new TextEncoder().encode(part));
    else if (ArrayBuffer.isView(part)) yield* pieces(part);
    else {
      const reader = part.stream().getReader();
      for (let read = await reader.read(); !read.done; read = await reader.read()) yield* pieces(read.value);
    }
  }
}

function* pieces(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}
