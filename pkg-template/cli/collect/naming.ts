// What the ways of naming files in --out-dir share.

/** A body that has been read, and waits for its name. */
export interface NewFile {
  id: string;
  url: URL;
  contentType: string | null;
  stagedPath: string;
}

/** Gives a path inside --out-dir, with `/` between its parts. */
export type Namer = (file: NewFile) => string | Promise<string>;

/** Windows takes these for devices, with any extension. */
export const DEVICE_NAME = /^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)/i;

/** With its dot, or empty. */
export function extensionOf(name: string): string {
  return /\.[a-z][a-z\d]{0,7}$/i.exec(name)?.[0] ?? '';
}
