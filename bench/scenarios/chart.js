// The README's chart: for each scenario and client, a bar of requests sent whose solid part is records delivered.

import { number, percent } from '../support/report.js';

// Mid tones on no background, so that the chart reads on light and dark pages alike.
const [INK, OURS, WASTED_OPACITY] = ['#737c87', '#1a8f6e', 0.35];
const [PANEL_WIDTH, PANEL_HEIGHT, COLUMNS] = [450, 169, 2];
const [BARS_X, JOBS_WIDTH, ROW_HEIGHT, BAR_HEIGHT] = [92, 56, 19, 13];

/** @type {(x: number, y: number, words: string, attributes?: string) => string} */
const text = (x, y, words, attributes = '') =>
  `<text x="${x}" y="${y}"${attributes && ` ${attributes}`}>${words}</text>`;

/** @type {(x: number, y: number, width: number, fill: string, opacity?: number) => string} */
const bar = (x, y, width, fill, opacity = 1) =>
  `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR_HEIGHT}" fill="${fill}" opacity="${opacity}"/>`;

/** @type {(x: number, from: number, to: number) => string} */
const allJobsLine = (x, from, to) => `<path d="M${x} ${from}V${to}" stroke="${INK}" stroke-dasharray="2 2"/>`;

/** @type {(title: string, rows: [string, import('./run.js').Figures][]) => string[]} */
function panel(title, rows) {
  const marks = rows.flatMap(([client, { delivered, perJob }], index) => {
    const y = 26 + index * ROW_HEIGHT;
    const [colour, style] = client === 'forbear' ? [OURS, `fill="${OURS}" font-weight="700"`] : [INK, ''];
    const labelX = Math.round(BARS_X + Math.max(1, perJob) * JOBS_WIDTH + 7);
    return [
      text(0, y + 11, client, style),
      bar(BARS_X, y, perJob * JOBS_WIDTH, colour, WASTED_OPACITY),
      bar(BARS_X, y, delivered * JOBS_WIDTH, colour),
      text(labelX, y + 11, `${percent(delivered)} · ${number(perJob, 2)}×`, style),
    ];
  });
  const line = allJobsLine(BARS_X + JOBS_WIDTH, 22, 24 + rows.length * ROW_HEIGHT);
  return [text(0, 14, title, 'font-size="14" font-weight="700"'), ...marks, line];
}

const LEGEND = [
  bar(0, 26, 28, INK),
  text(38, 37, 'requests that delivered a record'),
  bar(0, 45, 28, INK, WASTED_OPACITY),
  text(38, 56, 'requests that were wasted'),
  allJobsLine(14, 63, 79),
  text(38, 75, 'one request for each record wanted'),
  text(0, 103, 'Labels: records delivered · requests per record wanted'),
];

/**
 * @param {{ title: string, rows: [string, import('./run.js').Figures][] }[]} scenarios
 * @returns {string} SVG
 */
export function drawChart(scenarios) {
  const panels = [...scenarios.map(({ title, rows }) => panel(title, rows)), LEGEND];
  const [width, height] = [COLUMNS * PANEL_WIDTH, Math.ceil(panels.length / COLUMNS) * PANEL_HEIGHT];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img"`,
    `font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="${INK}">`,
    '<title>Records delivered against requests sent, for forbear and its peers</title>',
    ...panels.flatMap((marks, index) => [
      `<g transform="translate(${(index % COLUMNS) * PANEL_WIDTH + 4} ${Math.floor(index / COLUMNS) * PANEL_HEIGHT})">`,
      ...marks,
      '</g>',
    ]),
    '</svg>\n',
  ].join('\n');
}
