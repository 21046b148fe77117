import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** A pipe that nobody reads would hold a clean stop for ever. */
const CLEAN_STOP_MS = 3000;

/** Why a run stops early: a signal, or a failure that no retry can help. */
export class Interruption {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  received: (typeof SIGNALS)[number] | undefined;

  constructor() {
    for (const name of SIGNALS) {
      // Once only, so that a second Ctrl-C ends the process whatever it is doing.
      process.once(name, () => {
        this.received ??= name;
        this.#controller.abort();
        setTimeout(() => process.exit(this.exitCode), CLEAN_STOP_MS);
      });
    }
  }

  /** What a shell reports for the signal that was received. */
  get exitCode(): number | undefined {
    return this.received && 128 + constants.signals[this.received];
  }

  /** Ends the run with `error`. */
  readonly stop = (error: unknown): void => this.#controller.abort(error);

  /** The same, from a place where throwing alone would only fail one attempt. */
  fail(error: unknown): never {
    this.stop(error);
    throw error;
  }
}
