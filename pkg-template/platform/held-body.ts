// A response that keeps its host's permit until its body is over, under `holdUntil: 'body'`.

import { Part } from './body-parts.ts';
import { rebuilt } from './response-marks.ts';

/** `HeldPermit` in src/js/client/held_body.rs. */
interface Permit {
  renew(): void;
  free(): void;
}

export function holdingPermit(response: Response, attempt: AbortController, permit: Permit): Response {
  let held: Permit | undefined = permit;
  const release = (): void => {
    attempt.signal.removeEventListener('abort', release);
    held?.free();
    held = undefined;
  };
  if (!response.body) {
    release();
    return response;
  }
  const part = new Part(response, attempt);
  attempt.signal.addEventListener('abort', release);
  const source: UnderlyingDefaultSource<Uint8Array> = {
    async pull(stream) {
      const chunk = await part.next();
      if (chunk) {
        held?.renew();
        return stream.enqueue(chunk);
      }
      part.release();
      release();
      if (part.failure) stream.error(part.failure.error);
      else stream.close();
    },
    cancel() {
      part.release();
      release();
    },
  };
  return rebuilt(response, new ReadableStream(source, { highWaterMark: 0 }));
}
