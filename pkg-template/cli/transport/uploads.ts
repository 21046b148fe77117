import type { ConnectionFacts, Message, Send } from '../../node/message.ts';

type Chunks = AsyncIterable<Uint8Array> | Uint8Array[];

/** Small enough that the pieces of an upload show how fast it goes. */
const PIECE_BYTES = 64 << 10;

/** The same request, with its body passed through `filter` each time that it is sent. */
export function filteringUpload(message: Message, filter: (chunks: Chunks) => AsyncIterable<Uint8Array>): Message {
  const { body } = message;
  if (!body) return message;
  if (!(body instanceof Uint8Array)) return { ...message, body: { ...body, open: () => filter(body.open()) } };
  if (body.length === 0) return message;
  const pieces = Array.from({ length: Math.ceil(body.length / PIECE_BYTES) }, (_, n) =>
    body.subarray(n * PIECE_BYTES, (n + 1) * PIECE_BYTES),
  );
  return { ...message, body: { size: body.length, isReplayable: true, open: () => filter(pieces) } };
}

/** Counts what each request has sent, for -Y. Connecting has its own limit, and a slow source is no fault of the server. */
export function withUploadCount(send: Send): Send {
  return (message) => {
    const { upload } = message;
    if (!upload) return send(message);
    const counted = async function* (chunks: Chunks): AsyncGenerator<Uint8Array, void> {
      upload.isWorking = true;
      for await (const chunk of chunks) {
        upload.isWorking = false;
        yield chunk;
        [upload.bytes, upload.isWorking] = [upload.bytes + chunk.length, true];
      }
      upload.isWorking = false;
    };
    const onConnection = (facts: ConnectionFacts): void => {
      message.onConnection?.(facts);
      upload.isWorking = false;
    };
    return send({ ...filteringUpload(message, counted), onConnection });
  };
}
