// Numbers filed under 32-bit hashes, in 20 bytes each. A Map of a million ids would take over 100 MB.

const FIRST_CAPACITY = 1024;

export class HashIndex {
  // Entries count from 1, so that 0 ends a chain.
  #size = 1;
  #hashes = new Int32Array(FIRST_CAPACITY);
  #values = new Float64Array(FIRST_CAPACITY);
  #older = new Uint32Array(FIRST_CAPACITY);
  #newest = new Uint32Array(FIRST_CAPACITY);

  add(hash: number, value: number): void {
    if (this.#size === this.#hashes.length) this.#grow();
    this.#hashes[this.#size] = hash;
    this.#values[this.#size] = value;
    this.#link(this.#size++);
  }

  /** The values under `hash`, newest first. Different keys may share a hash, so the caller checks each. */
  *find(hash: number): Generator<number, void> {
    for (let entry = this.#newest[hash & (this.#newest.length - 1)]; entry; entry = this.#older[entry]) {
      if (this.#hashes[entry] === hash) yield this.#values[entry] as number;
    }
  }

  #link(entry: number): void {
    const bucket = (this.#hashes[entry] as number) & (this.#newest.length - 1);
    this.#older[entry] = this.#newest[bucket] as number;
    this.#newest[bucket] = entry;
  }

  #grow(): void {
    const capacity = this.#size * 2;
    const [hashes, values] = [new Int32Array(capacity), new Float64Array(capacity)];
    hashes.set(this.#hashes);
    values.set(this.#values);
    this.#hashes = hashes;
    this.#values = values;
    this.#older = new Uint32Array(capacity);
    this.#newest = new Uint32Array(capacity);
    for (let entry = 1; entry < this.#size; entry++) this.#link(entry);
  }
}
