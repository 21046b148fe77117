import { List } from './bullmq/list.ts';
import { SHARED_LIST } from './collect/shared-list.ts';
import type * as Api from './types/bullmq.d.ts';

export function sharedList(name: string, options: Api.SharedListOptions): Api.SharedList {
  const list = new List(name, options);
  const methods: Omit<Api.SharedList, 'isSharedList'> = {
    add: (items) => list.add(items),
    status: () => list.status(),
    failures: () => list.failures(),
    retryFailed: () => list.retryFailed(),
    clear: () => list.clear(),
    close: () => list.close(),
  };
  return Object.assign(methods, { isSharedList: true, [SHARED_LIST]: list[SHARED_LIST] } as const);
}
