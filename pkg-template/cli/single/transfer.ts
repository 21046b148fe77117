// What one attempt did on the wire, for -w, -i and the progress meter.

import { type ConnectionFacts, headerValues, type Message, type Reply, type Send } from '../../node/message.ts';
import { codeOf } from '../failure.ts';
import { headerBlock } from '../transport/header-block.ts';

/** Times are on `performance.now()`. */
export class Transfer {
  readonly startedAt = performance.now();
  /** The headers of every response, redirects included. */
  readonly heads: Buffer[] = [];
  /** The last request, with its response and connection if it got that far. */
  message: Message | undefined;
  reply: Reply | undefined;
  connection: ConnectionFacts | undefined;
  errorCode: string | undefined;
  /** When the last request was made, which is the end of the redirects. */
  requestedAt = this.startedAt;
  sentAt: number | undefined;
  answeredAt: number | undefined;
  requests = 0;
  newConnections = 0;
  /** Of the last body, before any decoding. */
  receivedBytes = 0;
  /** What came before it, if it continues a body that broke off in this run. */
  earlierBytes = 0;

  /** The last response's header, with one byte in each character. */
  header(name: string): string | undefined {
    return this.reply && headerValues(this.reply, name)[0];
  }

  async observe(message: Message, send: Send): Promise<Reply> {
    this.message = message;
    this.requests++;
    this.requestedAt = performance.now();
    const onConnection = (facts: ConnectionFacts): void => {
      message.onConnection?.(facts);
      this.connection = facts;
      this.sentAt = performance.now();
      if (facts.connectedAt >= this.requestedAt) this.newConnections++;
    };
    const reply = await send({ ...message, onConnection }).catch((error: unknown) => {
      this.errorCode = codeOf(error);
      throw error;
    });
    this.reply = reply;
    this.answeredAt = performance.now();
    this.heads.push(headerBlock(reply));
    return { ...reply, body: this.#counted(reply.body) };
  }

  async *#counted(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
    for await (const chunk of chunks) {
      this.receivedBytes += chunk.length;
      yield chunk;
    }
  }
}
