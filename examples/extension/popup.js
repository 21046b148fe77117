// Shows what the service worker has put in storage, and asks it to collect.

/** @typedef {{ outcome: import('forbear').Outcome, text?: string }} Page */

const MOST_ROWS = 50;
const STATES = { running: 'Collecting…', waiting: 'Will try again later', done: 'Done' };

const find = (/** @type {string} */ selector) => document.querySelector(selector);
const stored = {};
const pagesOf = () => (stored.job?.urls ?? []).map((url) => ({ url, ...stored[`page:${url}`] }));

/**
 * @param {Page['outcome'] | undefined} outcome
 * @returns {[style: string, text: string]}
 */
function describe(outcome) {
  if (!outcome) return ['pending', 'Waiting'];
  const { reason, category, status, nextEligibleAt } = outcome;
  if (reason === 'ok') return ['saved', 'Saved'];
  const cause = (category ?? reason).replaceAll('-', ' ');
  if (nextEligibleAt === null) return ['failed', `Failed: ${cause}${status ? ` (${status})` : ''}`];
  return ['later', `After ${new Date(nextEligibleAt).toLocaleTimeString([], { timeStyle: 'short' })}: ${cause}`];
}

/**
 * @param {{ url: string } & Partial<Page>} page
 * @returns {HTMLTableRowElement}
 */
function rowOf({ url, outcome }) {
  const row = document.createElement('tr');
  const [className, textContent] = describe(outcome);
  Object.assign(row.insertCell(), { textContent: url.replace(/^https?:\/\//, ''), title: url });
  Object.assign(row.insertCell(), { textContent: outcome?.attempts ?? '' });
  Object.assign(row.insertCell(), { textContent, className });
  return row;
}

/** @returns {void} */
function render() {
  const pages = pagesOf();
  const outcomes = pages.flatMap(({ outcome }) => outcome ?? []);
  const saved = outcomes.filter(({ reason }) => reason === 'ok').length;
  const attempts = outcomes.reduce((sum, outcome) => sum + outcome.attempts, 0);
  find('section').hidden = pages.length === 0;
  find('#state').textContent = STATES[stored.job?.state] ?? '';
  find('#summary').textContent = `${saved} of ${pages.length} saved · ${attempts} attempts`;
  find('#download').disabled = saved === 0;
  Object.assign(find('progress'), { max: pages.length || 1, value: saved });
  // Of a long list, the pages worth a row are those not yet saved.
  const shown = pages.length > MOST_ROWS ? pages.filter(({ text }) => text === undefined) : pages;
  find('tbody').replaceChildren(...shown.slice(0, MOST_ROWS).map(rowOf));
}

find('form').addEventListener('submit', (event) => {
  event.preventDefault();
  chrome.runtime.sendMessage({ urls: [...new Set(find('#urls').value.split(/\s+/).filter(Boolean))] });
});

find('#download').addEventListener('click', () => {
  const lines = pagesOf().flatMap(({ url, text }) => (text === undefined ? [] : `${JSON.stringify({ url, text })}\n`));
  const href = URL.createObjectURL(new Blob(lines, { type: 'application/x-ndjson' }));
  Object.assign(document.createElement('a'), { href, download: 'pages.ndjson' }).click();
});

// A long list changes far more often than it can be drawn.
let isRenderDue = false;
chrome.storage.local.onChanged.addListener((changes) => {
  for (const [key, { newValue }] of Object.entries(changes)) stored[key] = newValue;
  if (isRenderDue) return;
  isRenderDue = true;
  setTimeout(() => {
    isRenderDue = false;
    render();
  }, 250);
});

Object.assign(stored, await chrome.storage.local.get(null));
find('#urls').value ||= stored.job?.urls.join('\n') ?? '';
render();
// Any message starts a stopped worker, which then goes on with its job.
chrome.runtime.sendMessage({});
