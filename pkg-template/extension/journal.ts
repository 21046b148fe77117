// A journal as one key for each item, so that recording one costs the same however long the list is.
//
//   forbear:journal:"NAME"      { version: 1 }
//   forbear:journal:"NAME":ID   the item's latest outcome

import type * as Api from '../types/extension.d.ts';
import type { Outcome } from '../types/index.d.ts';
import { checkArea, keysStartingWith, read, versionOf } from './area.ts';

const VERSION = 1;

export const extensionJournal: typeof Api.extensionJournal = (area, name) => {
  checkArea(area);
  if (typeof name !== 'string' || name === '') throw new TypeError('name must be a string that is not empty');
  // The quotes keep one journal's keys apart from another's, whatever a name or an id holds.
  const quoted = JSON.stringify(name);
  const headKey = `forbear:journal:${quoted}`;
  const prefix = `${headKey}:`;
  let checked: Promise<void> | undefined;

  async function checkHead(): Promise<void> {
    const head = await read(area, headKey);
    const version = versionOf(head);
    if (head === undefined || version === VERSION) return;
    const fault = version && version > VERSION ? 'was written by a newer version of forbear' : 'is damaged';
    throw new Error(`The journal ${quoted} ${fault}, and has been left as it is`);
  }

  /** Once is enough, since an update restarts the whole extension. A failure may be the storage's, and may pass. */
  function open(): Promise<void> {
    checked ??= checkHead().catch((error: unknown) => {
      checked = undefined;
      throw error;
    });
    return checked;
  }

  return {
    async get(id) {
      await open();
      return (await read(area, prefix + id)) as Outcome | undefined;
    },
    async set(id, outcome) {
      await open();
      // The head goes with every outcome, in case the area has been cleared since it was read.
      await area.set({ [headKey]: { version: VERSION }, [prefix + id]: outcome });
    },
    async clear() {
      await open();
      await area.remove([...(await keysStartingWith(area, prefix)), headKey]);
    },
  };
};
