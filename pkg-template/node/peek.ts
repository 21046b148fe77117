/** Reads the start of a stream, and gives that start together with the whole stream. */
export async function peek<T>(
  source: AsyncIterable<T>,
  isEnough: (first: T[]) => boolean,
): Promise<[first: T[], all: AsyncIterable<T>]> {
  const rest = source[Symbol.asyncIterator]();
  const first: T[] = [];
  while (!isEnough(first)) {
    const { done, value } = await rest.next();
    if (done) break;
    first.push(value);
  }
  async function* all(): AsyncGenerator<T, void> {
    yield* first;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [first, all()];
}
