// What every store must do. It imports nothing, so that it runs in Node, Deno, workerd and an extension alike.

const MINUTE = 60_000;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const write = (expected, value, ttlMs = MINUTE) => ({ expected, value, ttlMs });

function check(condition, message) {
  if (!condition) throw new Error(message);
}

function checkReply(reply, written, value) {
  const expected = JSON.stringify({ written, value });
  check(reply.written === written && reply.value === value, `expected ${expected}, got ${JSON.stringify(reply)}`);
}

/** Each case takes a store and a key that nothing has used, and throws if the store fails it. */
export const storeCases = {
  async 'an absent key reads as null'(store, key) {
    checkReply(await store.exchange(key), false, null);
  },

  async 'a write that expects what the key holds takes place'(store, key) {
    checkReply(await store.exchange(key, write(null, 'first')), true, 'first');
    checkReply(await store.exchange(key), false, 'first');
    checkReply(await store.exchange(key, write('first', 'second')), true, 'second');
    checkReply(await store.exchange(key, write('second', 'second')), true, 'second');
  },

  async 'a write that expects anything else is refused, and is told what the key holds'(store, key) {
    checkReply(await store.exchange(key, write('stale', 'late')), false, null);
    await store.exchange(key, write(null, 'first'));
    checkReply(await store.exchange(key, write(null, 'late')), false, 'first');
    checkReply(await store.exchange(key, write('stale', 'late')), false, 'first');
    checkReply(await store.exchange(key), false, 'first');
  },

  async 'an empty text is not an absent key'(store, key) {
    checkReply(await store.exchange(key, write('', 'late')), false, null);
    checkReply(await store.exchange(key, write(null, '')), true, '');
    checkReply(await store.exchange(key, write(null, 'late')), false, '');
    checkReply(await store.exchange(key, write('', 'next')), true, 'next');
  },

  async 'any printable ASCII comes back unchanged'(store, key) {
    const text = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index)).repeat(20);
    await store.exchange(key, write(null, text));
    checkReply(await store.exchange(key), false, text);
    checkReply(await store.exchange(key, write(text, '007')), true, '007');
    checkReply(await store.exchange(key), false, '007');
  },

  async 'keys do not share a value'(store, key) {
    const keys = [key, `${key}:8443`, `https://[::1]/${key}`, key.toUpperCase()];
    for (const each of keys) checkReply(await store.exchange(each, write(null, each)), true, each);
    for (const each of keys) checkReply(await store.exchange(each), false, each);
  },

  async 'of many writers that expect the same value, one wins and the others see its value'(store, key) {
    const racing = Array.from({ length: 12 }, (_, index) => store.exchange(key, write(null, `writer ${index}`)));
    const replies = await Promise.all(racing);
    const winners = replies.filter((reply) => reply.written);
    check(winners.length === 1, `${winners.length} writers won`);
    for (const reply of replies) checkReply(reply, reply === winners[0], winners[0].value);
  },

  async 'contending counters lose no update'(store, key) {
    async function addFive() {
      let { value } = await store.exchange(key);
      for (let added = 0; added < 5; ) {
        const reply = await store.exchange(key, write(value, String(Number(value) + 1)));
        value = reply.value;
        if (reply.written) added++;
      }
    }
    await Promise.all([addFive(), addFive(), addFive(), addFive()]);
    checkReply(await store.exchange(key), false, '20');
  },

  async 'an expired key is absent'(store, key) {
    await store.exchange(key, write(null, 'brief', 20));
    await sleep(80);
    checkReply(await store.exchange(key), false, null);
    checkReply(await store.exchange(key, write('brief', 'late')), false, null);
    checkReply(await store.exchange(key, write(null, 'next')), true, 'next');
  },

  async 'a write sets a new expiry, and a refused one does not'(store, key) {
    await store.exchange(key, write(null, 'brief', 300));
    const renewed = await store.exchange(key, write('brief', 'lasting'));
    // On a stalled machine the first value has expired by now.
    if (!renewed.written) await store.exchange(key, write(null, 'lasting'));
    await store.exchange(key, write('stale', 'late', 1));
    await sleep(400);
    checkReply(await store.exchange(key), false, 'lasting');
  },

  async 'a key can be kept for longer than a timer can count'(store, key) {
    checkReply(await store.exchange(key, write(null, 'distant', 365 * 24 * 60 * MINUTE)), true, 'distant');
    await sleep(20);
    checkReply(await store.exchange(key), false, 'distant');
  },

  async 'every reply tells the time in epoch milliseconds'(store, key) {
    const replies = [await store.exchange(key)];
    await sleep(50);
    replies.push(await store.exchange(key, write(null, 'first')), await store.exchange(key, write(null, 'late')));
    for (const { now } of replies) check(Math.abs(now - Date.now()) < MINUTE, `the time was ${now}`);
    check(replies[1].now - replies[0].now >= 40, 'the clock did not move');
  },
};

/** Runs every case, and gives `{ [name]: 'ok' or what went wrong }`, which can leave any runtime as JSON. */
export async function runStoreSuite(store) {
  const results = {};
  for (const [name, run] of Object.entries(storeCases)) {
    results[name] = await run(store, `https://${crypto.randomUUID()}.test`).then(() => 'ok', String);
  }
  return results;
}

/** What `runStoreSuite` gives for a sound store. */
export const allPassed = Object.fromEntries(Object.keys(storeCases).map((name) => [name, 'ok']));
