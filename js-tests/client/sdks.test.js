import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createClient } from 'forbear';
import { Octokit } from 'octokit';
import OpenAI from 'openai';
import { play, serve } from '../support/server.js';
import { after } from '../support/virtual.js';

const json = { 'content-type': 'application/json' };

test('openai retries through client.fetch, and streams past the budget', async (t) => {
  const { url, requests } = await serve(t, async (_request, response, index) => {
    if (index === 0) return response.writeHead(429, { ...json, 'retry-after-ms': '50' }).end('{}');
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const content of ['for', 'bear']) {
      response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
      await after(1600);
    }
    response.end('data: [DONE]\n\n');
  });
  const client = createClient({ repeatable: true, budgetMs: 3000, bodyTimeoutMs: Infinity });
  const openai = new OpenAI({ apiKey: 'test', baseURL: url, fetch: client.fetch, maxRetries: 0 });
  let text = '';
  for await (const chunk of await openai.chat.completions.create({ model: 'm', messages: [], stream: true })) {
    text += chunk.choices[0].delta.content;
  }
  assert.deepEqual([text, requests.length], ['forbear', 2]);
  assert.deepEqual(requests[1].body, requests[0].body);
});

test('Octokit waits out a secondary rate limit, and still sees a 404', async (t) => {
  const { url, requests } = await serve(
    t,
    play([403, { ...json, 'retry-after': '0.2' }, '{}'], [200, json, '{"name":"parts"}'], [404, json, '{}']),
  );
  const octokit = new Octokit({
    baseUrl: url,
    request: { fetch: createClient().fetch },
    retry: { enabled: false },
    throttle: { enabled: false },
  });
  assert.equal((await octokit.rest.repos.get({ owner: 'o', repo: 'parts' })).data.name, 'parts');
  assert.ok(requests[1].at - requests[0].at >= 200);
  await assert.rejects(octokit.request('GET /missing'), { status: 404 });
});
