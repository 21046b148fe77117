// A TCP connection to the first of a host's addresses that answers, as in RFC 8305. Node's own way gives up each address
// after 250 ms, so it cannot reach a distant host.

import { connect, type Socket } from 'node:net';
import { codeOf } from '../errors.ts';

/** The head start of each address over the next. */
const STAGGER_MS = 250;

/** An abort of `signal`, even after this has returned, destroys every socket that it made. */
export function connectToAny(addresses: string[], port: number, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const sockets: Socket[] = [];
    const errors: Error[] = [];
    let timer: NodeJS.Timeout | undefined;
    const keepOnly = (winner?: Socket): void => {
      clearTimeout(timer);
      for (const socket of sockets) if (socket !== winner) socket.destroy();
    };
    const onError = (error: Error): void => {
      errors.push(error);
      if (errors.length < addresses.length) tryNext();
      // A refusal comes from the host. The other errors may only say that this machine lacks a family.
      else reject(errors.find((one) => codeOf(one) === 'ECONNREFUSED') ?? errors[0]);
    };
    const tryNext = (): void => {
      clearTimeout(timer);
      const host = addresses[sockets.length];
      if (host === undefined) return;
      const socket = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 });
      sockets.push(socket);
      socket.on('error', onError).once('connect', () => {
        socket.off('error', onError).on('error', () => {});
        keepOnly(socket);
        resolve(socket);
      });
      timer = setTimeout(tryNext, STAGGER_MS);
    };
    signal.addEventListener('abort', () => {
      keepOnly();
      reject(signal.reason);
    });
    tryNext();
  });
}
