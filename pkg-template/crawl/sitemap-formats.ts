// The forms of a sitemap: plain text, the protocol's XML, and RSS or Atom feeds. Each turns pieces of text into entries.

import { ContentError } from 'forbear';
import { Parser } from 'htmlparser2';

export interface RawEntry {
  kind: 'url' | 'sitemap';
  location: string;
  lastModified: string | null;
  /** Set for a feed's entry, whose link may be relative. These are the `xml:base` values above it, outermost first. */
  bases?: string[];
}

export interface Format {
  write(text: string): void;
  end(): void;
}

export class PlainFormat implements Format {
  readonly #onEntry: (entry: RawEntry) => void;
  #unfinishedLine = '';

  constructor(onEntry: (entry: RawEntry) => void) {
    this.#onEntry = onEntry;
  }

  write(text: string): void {
    const lines = text.split(/[\r\n]+/);
    lines[0] = this.#unfinishedLine + lines[0];
    this.#unfinishedLine = lines.pop() ?? '';
    for (const line of lines) {
      const location = line.trim();
      if (location && !location.startsWith('#')) this.#onEntry({ kind: 'url', location, lastModified: null });
    }
  }

  end(): void {
    this.write('\n');
  }
}

/** The elements of one kind of XML file. */
interface Vocabulary {
  entries: Record<string, RawEntry['kind']>;
  location: string;
  /** The first that an entry has counts. */
  dates: string[];
  isFeed: boolean;
}

const SITEMAP: Vocabulary = {
  entries: { url: 'url', sitemap: 'sitemap' },
  location: 'loc',
  dates: ['lastmod'],
  isFeed: false,
};
const RSS: Vocabulary = { entries: { item: 'url' }, location: 'link', dates: ['pubdate', 'dc:date'], isFeed: true };
const ATOM: Vocabulary = { entries: { entry: 'url' }, location: 'link', dates: ['updated', 'published'], isFeed: true };
const ROOTS = new Map(Object.entries({ urlset: SITEMAP, sitemapindex: SITEMAP, rss: RSS, rdf: RSS, feed: ATOM }));

/** A sitemap needs five levels. The parser's time for each tag grows with the depth. */
const MAX_DEPTH = 64;

interface OpenEntry {
  kind: RawEntry['kind'];
  /** How many elements are open, its own included. */
  depth: number;
  /** The text of each child element, and under '' its own. */
  texts: Map<string, string>;
  bases: string[];
}

export class XmlFormat implements Format {
  readonly #onEntry: (entry: RawEntry) => void;
  readonly #parser: Parser;
  /** The open elements, outermost first. One that must be ignored is renamed `other`. */
  readonly #open: { name: string; base: string | undefined }[] = [];
  /** The root's prefix with its colon, or ''. Names keep any other prefix, so `image:loc` is not `loc`. */
  #prefix: string | undefined;
  #vocabulary = SITEMAP;
  #entry: OpenEntry | undefined;

  constructor(onEntry: (entry: RawEntry) => void) {
    this.#onEntry = onEntry;
    this.#parser = new Parser(
      {
        onprocessinginstruction: (_name, text) => {
          if (this.#prefix === undefined && /^!doctype\s+html/i.test(text)) throw notASitemap('html');
        },
        onopentag: (name, attributes) => this.#enter(name, attributes),
        ontext: (text) => this.#text(text),
        onclosetag: () => {
          if (this.#entry?.depth === this.#open.length) this.#finishEntry();
          this.#open.pop();
        },
      },
      { xmlMode: true, lowerCaseTags: true },
    );
  }

  write(text: string): void {
    this.#parser.write(text);
  }

  /** The parser's own `end` is not called: it would close what a cut file left open. */
  end(): void {
    if (this.#prefix === undefined || ROOTS.has(this.#open[0]?.name ?? '')) {
      throw new ContentError('The file is cut short: it ends before its closing tag', { retry: true });
    }
    this.#finishEntry();
  }

  #enter(fullName: string, attributes: Record<string, string>): void {
    const isRoot = this.#prefix === undefined;
    this.#prefix ??= fullName.slice(0, fullName.indexOf(':') + 1);
    const name = fullName.startsWith(this.#prefix) ? fullName.slice(this.#prefix.length) : fullName;
    if (isRoot && !ROOTS.has(name)) throw notASitemap(name);
    if (isRoot) this.#vocabulary = ROOTS.get(name) as Vocabulary;
    if (this.#open.length >= MAX_DEPTH) throw new ContentError(`The file nests elements more than ${MAX_DEPTH} deep`);
    const element = { name, base: attributes['xml:base'] };
    this.#open.push(element);

    const [{ entries, location, isFeed }, entry] = [this.#vocabulary, this.#entry];
    if (Object.hasOwn(entries, name)) this.#beginEntry(entries[name] as RawEntry['kind'], this.#open.length);
    else if (entry?.depth !== this.#open.length - 1) return;
    else if (name === 'guid' && attributes.isPermaLink === 'false') element.name = 'other';
    else if (name !== location) return;
    else if (isFeed && (entry.texts.has(location) || (attributes.rel ?? 'alternate') !== 'alternate'))
      element.name = 'other';
    else if (isFeed) {
      entry.bases = this.#open.flatMap(({ base }) => base ?? []);
      if (attributes.href !== undefined) entry.texts.set(location, attributes.href);
    }
    // A second <loc> in one element is an entry of its own.
    else if (entry.texts.get(location)?.trim()) this.#beginEntry(entry.kind, entry.depth);
  }

  #beginEntry(kind: RawEntry['kind'], depth: number): void {
    this.#finishEntry();
    this.#entry = { kind, depth, texts: new Map(), bases: [] };
  }

  #text(text: string): void {
    const [entry, { location, dates }] = [this.#entry, this.#vocabulary];
    const below = this.#open.length - (entry?.depth ?? Infinity);
    const field = below === 0 ? '' : (this.#open.at(-1)?.name as string);
    if ((below === 0 || below === 1) && ['', 'guid', location, ...dates].includes(field)) {
      entry?.texts.set(field, (entry.texts.get(field) ?? '') + text);
    }
  }

  #finishEntry(): void {
    if (!this.#entry) return;
    const [{ kind, texts, bases }, { location, dates, isFeed }] = [this.#entry, this.#vocabulary];
    this.#entry = undefined;
    const first = (fields: string[]): string | undefined =>
      fields.map((field) => texts.get(field)?.trim()).find(Boolean);
    const link = first([location]);
    // Some sites leave out <loc>, and an RSS item may have only its permanent link. Neither can be relative.
    const entry = { kind, location: link ?? first(['guid', '']) ?? '', lastModified: first(dates) ?? null };
    this.#onEntry(isFeed && link ? { ...entry, bases } : entry);
  }
}

function notASitemap(root: string): ContentError {
  return new ContentError(
    ['html', 'head', 'body'].includes(root)
      ? 'The file is an HTML page, not a sitemap'
      : 'The file is not a sitemap: its first element is not <urlset>, <sitemapindex>, <rss> or <feed>',
  );
}
