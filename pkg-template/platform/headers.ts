// The headers of any client's response, as text for the core.

interface HeaderBag {
  forEach?(visit: (value: unknown, name: string) => void): void;
  get?(name: string): unknown;
}

let wantedNames = new Set<string>();
let longestValue = 0;

export function learnHeaderNames(names: string, longest: number): void {
  wantedNames = new Set(names.split(' '));
  longestValue = longest;
}

/** Lines of `name:value` for the headers that the core reads. An overlong value is never copied. */
export function headerLines(headers: HeaderBag | [string, unknown][] | null | undefined): string {
  let lines = '';
  const add = (value: unknown, name: string): void => {
    const lowered = name.toLowerCase();
    if (!wantedNames.has(lowered) || value == null) return;
    // An array of repeated headers joins with commas, as it should.
    const text = String(value);
    if (text.length <= longestValue) lines += `${lowered}:${text.replaceAll('\n', ' ')}\n`;
  };
  if (Array.isArray(headers)) for (const [name, value] of headers) add(value, name);
  else if (typeof headers?.forEach === 'function') headers.forEach(add);
  else if (typeof headers?.get === 'function') for (const name of wantedNames) add(headers.get(name), name);
  else for (const [name, value] of Object.entries(headers ?? {})) add(value, name);
  return lines;
}
