import type { Line } from './lines.ts';

/** Lines that can be looked at and put back. */
export class LineQueue {
  readonly #source: AsyncIterator<Line, void>;
  /** The next line is the last. */
  #returned: Line[] = [];

  constructor(source: AsyncIterator<Line, void>) {
    this.#source = source;
  }

  async take(): Promise<Line | undefined> {
    return this.#returned.pop() ?? (await this.#source.next()).value ?? undefined;
  }

  putBack(lines: Line[]): void {
    this.#returned = this.#returned.concat(lines.toReversed());
  }
}
