// The cases' side of server.js.

import { eventually } from './expect.js';

export function remote(origin) {
  const get = async (path) => (await fetch(origin + path)).json();
  return {
    vectors: (name) => get(`/vectors/${name}.json`),

    async script(...steps) {
      const id = await (await fetch(`${origin}/script`, { method: 'POST', body: JSON.stringify(steps) })).text();
      const seen = () => get(`/seen/${id}`);
      const requests = async () => (await seen()).requests;
      return {
        url: `${origin}/play/${id}`,
        requests,
        peak: async () => (await seen()).peak,
        arrived: (count) => eventually(async () => (await requests()).length >= count, `${count} requests arrive`),
        closed: (index) => eventually(async () => (await requests())[index]?.closed, `request ${index} is closed`),
      };
    },
  };
}
