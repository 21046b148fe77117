import { usageError } from '../failure.ts';
import { openSink } from '../sink.ts';
import { readReference } from './request.ts';

const TOKEN = /%%|%\{[^}]*\}|\\[nrt]/g;
const STATUS_TOKENS = ['%{http_code}', '%{response_code}'];
const ESCAPES: Record<string, string> = { '%%': '%', '\\n': '\n', '\\r': '\r', '\\t': '\t' };

/** Checks the format of -w before any request, and gives the function that prints it. */
export function writeOutFrom(argument: string | undefined): (status: number | null) => void | Promise<void> {
  if (!argument) return () => {};
  const format = argument.startsWith('@') ? String(readReference(argument)).replace(/[\r\n]/g, '') : argument;
  const unknown = format.match(TOKEN)?.find((token) => !ESCAPES[token] && !STATUS_TOKENS.includes(token));
  if (unknown) throw usageError(`-w does not support ${unknown}, only %{http_code}`);
  const stdout = openSink('-');
  return (status) => stdout(format.replace(TOKEN, (token) => ESCAPES[token] ?? String(status ?? '000')));
}
