// A body in the charset that its response declares, for the library and the command alike.

/** `undefined` if no charset but UTF-8 is declared, the runtime does not know it, or `fatal` refuses the bytes. */
export function decodeDeclared(
  bytes: Uint8Array,
  contentType: string | null,
  options?: TextDecoderOptions,
): string | undefined {
  const charset = contentType?.match(/;\s*charset="?(?!utf-?8)([\w-]+)/i)?.[1];
  if (!charset) return undefined;
  try {
    const decoder = new TextDecoder(charset, options);
    // Outside stream mode, some Node releases decode windows-1252 as Latin-1.
    return decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    return undefined;
  }
}
