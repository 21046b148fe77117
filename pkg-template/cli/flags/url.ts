import { CommandError, EXIT } from '../failure.ts';

/** A URL of the command line. As in curl, one without a scheme is http. */
export function urlFrom(text: string): URL {
  if (isPath(text)) throw new CommandError(EXIT.badUrl, 'the URL is not valid: it is a path, and has no host');
  const url = /\s/.test(text) ? null : URL.parse(/^[a-z][a-z\d+.-]*:\//i.test(text) ? text : `http://${text}`);
  if (!url) throw new CommandError(EXIT.badUrl, `the URL is not valid${/\s/.test(text) ? ': it has white space' : ''}`);
  if (url.protocol === 'http:' || url.protocol === 'https:') return url;
  throw new CommandError(EXIT.unsupportedScheme, `${url.protocol}// is not supported, only http:// and https://`);
}

/** The URL parser would take the first folder of such a path for a host. */
export function isPath(text: string): boolean {
  return /^(\.{0,2}|~)[/\\](?!\/)/.test(text);
}
