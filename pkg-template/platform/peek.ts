// Reading the start of a failed response's body, while the caller can still have the whole of it.

import { cloneOf } from './clones.ts';
import { ErrorBody } from './error-body.ts';
import { headersOf, headOf, textOf } from './foreign-response.ts';

export class BodyPeek {
  /** It never rejects. A body that cannot be read counts as empty. */
  readonly read: Promise<void>;
  readonly #response: unknown;
  #copy: ErrorBody | undefined;
  #text = '';

  constructor(response: unknown, mostBytes: number) {
    this.#response = response;
    this.read = this.#begin(response as Response, mostBytes).catch(() => {});
  }

  /** What has come so far. */
  end(): string {
    return this.#copy?.end() ?? this.#text;
  }

  /** The argument of `waitHint`. */
  describe(body: string): { status: unknown; headers: Headers; body: string } {
    const { status, statusCode, headers } = headOf(this.#response);
    return { status: typeof status === 'number' ? status : statusCode, headers: headersOf(headers), body };
  }

  async #begin(response: Response, mostBytes: number): Promise<void> {
    if (typeof response.clone !== 'function') {
      this.#text = (await textOf(response)).slice(0, mostBytes);
    } else if (response.body) {
      this.#copy = new ErrorBody(cloneOf(response), mostBytes);
      await this.#copy.read;
    }
  }
}
