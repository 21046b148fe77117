// The values of flags, in curl's notations. Times come out in milliseconds.

import { type CommandError, usageError } from '../failure.ts';

/** A longer timer would fire at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MOST_COUNTED = 1e9;
const DECIMAL = String.raw`(\d+\.?\d*|\.\d+)`;
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

function wrong(name: string, expected: string): CommandError {
  return usageError(`${name} takes ${expected}`);
}

export function retriesFrom(text: string, name: string): number {
  if (!/^\d+$/.test(text)) throw wrong(name, 'a whole number, such as 3');
  return Math.min(Number(text), MOST_COUNTED);
}

export function concurrencyFrom(text: string, name: string): number {
  if (!/^0*[1-9]\d*$/.test(text)) throw wrong(name, 'a whole number from 1');
  return Math.min(Number(text), MOST_COUNTED);
}

export function delayFrom(text: string, name: string): number {
  if (!new RegExp(`^${DECIMAL}$`).test(text)) throw wrong(name, 'a number of seconds, such as 30 or 0.5');
  return Math.min(Math.ceil(Number(text) * 1000), LONGEST_TIMER_MS);
}

/** Zero means no limit. */
export function timeLimitFrom(text: string, name: string): number {
  return delayFrom(text, name) || Infinity;
}

/** Bytes a second. Zero means no limit. */
export function speedFrom(text: string, name: string): number {
  const [, number, unit = ''] = new RegExp(`^${DECIMAL}([bkmg]?)$`).exec(text.toLowerCase()) ?? [];
  if (!number) throw wrong(name, 'bytes a second, such as 5000, 200K or 1M');
  return Number(number) * 1024 ** 'bkmg'.indexOf(unit) || Infinity;
}

/** Requests a second. A number with no unit is for an hour. */
export function rateFrom(text: string, name: string): number {
  const [, number, units, unit = 'h'] = new RegExp(`^${DECIMAL}(?:/([1-9]\\d*)?([smhd]))?$`).exec(text) ?? [];
  if (!(Number(number) > 0)) throw wrong(name, 'requests for each second, minute, hour or day, such as 5/s or 100/m');
  return Number(number) / (Number(units ?? 1) * (UNIT_SECONDS[unit] as number));
}

export function fileNameFrom(text: string, name: string): string {
  if (text === '') throw wrong(name, 'a name, and got an empty one');
  return text;
}

export function isMethod(text: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+$/.test(text) && text.toUpperCase() !== 'CONNECT';
}

export function methodFrom(text: string, name: string): string {
  if (!isMethod(text)) throw wrong(name, 'a method, such as PUT');
  return text;
}
