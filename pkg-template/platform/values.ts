// Plain JavaScript values and calls, for the core.

type Fields = Record<string, unknown>;

/** Property names cross into the wasm as numbers, since decoding a string costs more than the lookup. */
let keys: string[] = [];
let numbers = new Map<string, number>();

export function learnKeys(names: string): void {
  keys = names.split(' ');
  numbers = new Map(keys.map((name, key) => [name, key]));
}

export function getKey(target: Fields | null | undefined, key: number): unknown {
  return target?.[keys[key] as string];
}

export function peekKey(target: Fields | null | undefined, key: number): unknown {
  try {
    return getKey(target, key);
  } catch {
    return undefined;
  }
}

export function numberAt(target: Fields, key: number): number {
  const value = peekKey(target, key);
  return typeof value === 'number' ? value : Number.NaN;
}

export function flagAt(target: Fields, key: number): boolean {
  return peekKey(target, key) === true;
}

export function hasMethodAt(target: Fields, key: number): boolean {
  return typeof peekKey(target, key) === 'function';
}

/** Which keys an object may have, so that the core does not cross over to ask for each of the others. */
export function keyBits(target: unknown, count: number): number {
  try {
    if (!isGroup(target)) return -1;
    // An instance of a class can inherit anything.
    if (Object.getPrototypeOf(target) !== Object.prototype) return 2 ** (count + 1) - 1;
    let known = 0;
    let others = 0;
    for (const name of Object.getOwnPropertyNames(target)) {
      const key = numbers.get(name) ?? count;
      if (key < count) known += 2 ** key;
      else others = 2 ** count;
    }
    return known + others;
  } catch {
    return -1;
  }
}

export function setKey(target: Fields, key: number, value: unknown): void {
  target[keys[key] as string] = value;
}

export function newObject(): Fields {
  return {};
}

export function setField(target: Fields, name: string, value: unknown): void {
  target[name] = value;
}

export function fieldNames(target: Fields): string {
  return Object.keys(target).join('\n');
}

export function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** An object that can hold options. */
export function isGroup(value: unknown): value is object {
  return isObject(value) && !Array.isArray(value);
}

export function isArray(value: unknown): boolean {
  return Array.isArray(value);
}

export function getIndex(list: unknown[], index: number): unknown {
  return list[index];
}

export function same(value: unknown): unknown {
  return value;
}

export function newMap(): Map<unknown, number> {
  return new Map();
}

export function never(): Promise<never> {
  return new Promise(() => {});
}

export function invoke(callback: (argument: unknown) => unknown, argument: unknown): unknown {
  return callback(argument);
}

export function invokeBare(callback: () => unknown): unknown {
  return callback();
}

export function invokeMethod(target: Fields, key: number, first: unknown, second: unknown): unknown {
  const method = getKey(target, key) as (...args: unknown[]) => unknown;
  return second === undefined ? method.call(target, first) : method.call(target, first, second);
}
