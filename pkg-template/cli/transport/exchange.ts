// One request and its response, as they are on the wire. fetch would add headers and decompress the body.

import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { codeOf } from '../failure.ts';
import type { Route } from './routes.ts';

export interface Reply {
  status: number;
  statusText: string;
  /** In the server's order and letter case, with one byte in each character. */
  headers: [name: string, value: string][];
  body: Readable;
}

export interface Message {
  method: string;
  headers: Record<string, string>;
  body: Uint8Array | AsyncIterable<Uint8Array> | undefined;
}

export function exchange({ dispatcher, ...route }: Route, message: Message, signal: AbortSignal): Promise<Reply> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let abortRequest: ((error?: Error) => void) | undefined;
    let body: Readable | undefined;
    const fail = (error: Error): void => {
      signal.removeEventListener('abort', onAbort);
      if (body) body.destroy(error);
      else reject(error);
    };
    const onAbort = (): void => {
      fail(signal.reason);
      abortRequest?.(signal.reason);
    };
    signal.addEventListener('abort', onAbort);

    const options = { ...route, ...message, headers: { ...route.headers, ...message.headers } };
    dispatcher.dispatch(options as Dispatcher.DispatchOptions, {
      onConnect(abort) {
        abortRequest = abort;
        if (signal.aborted) abort(signal.reason);
      },
      onHeaders(status, raw, resume, statusText) {
        if (status < 200) return true;
        body = new Readable({ read: resume });
        // Whoever reads the body gets its error from the stream's state.
        body.on('error', () => {});
        body.on('close', () => {
          signal.removeEventListener('abort', onAbort);
          abortRequest?.();
        });
        resolve({ status, statusText, headers: pairs(raw), body });
        return true;
      },
      onData: (chunk) => (body as Readable).push(chunk),
      onComplete() {
        abortRequest = undefined;
        body?.push(null);
      },
      onError(error) {
        abortRequest = undefined;
        const endedEarly =
          body && /^(UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH|HPE_INVALID_EOF)/.test(codeOf(error) ?? '');
        fail(endedEarly ? Object.assign(new Error('The body broke off'), { code: 'ERR_BODY_BROKEN' }) : error);
      },
    });
  });
}

function pairs(raw: Buffer[]): Reply['headers'] {
  const texts = raw.map((bytes) => bytes.toString('latin1'));
  return texts.flatMap((name, at) => (at % 2 === 0 ? [[name, texts[at + 1] ?? '']] : []));
}
