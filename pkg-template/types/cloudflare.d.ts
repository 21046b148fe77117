import type { Store } from './store.js';

/** What the store uses of a `DurableObjectNamespace`. */
export interface CoordinatorNamespace<Id = unknown> {
  idFromName(name: string): Id;
  get(id: Id): {
    fetch(url: string, init: { method: string; body: string }): Promise<{ status: number; text(): Promise<string> }>;
  };
}

/** What a `HostCoordinator` uses of its `DurableObjectState`. */
export interface CoordinatorState {
  readonly storage: {
    get(key: string): Promise<unknown>;
    put(key: string, value: unknown): Promise<void>;
    deleteAll(): Promise<void>;
    getAlarm(): Promise<number | null>;
    setAlarm(scheduledTime: number): Promise<void>;
  };
}

/**
 * Shares host state through one Durable Object for each host, on that object's clock. `namespace` is the binding of
 * the `HostCoordinator` class. It is safe at module scope.
 */
export function durableObjectStore(namespace: CoordinatorNamespace): Store;

/**
 * The Durable Object behind `durableObjectStore`: export it from your Worker and bind it. Its state survives eviction,
 * and is deleted when it expires.
 */
export class HostCoordinator {
  constructor(state: CoordinatorState, env?: unknown);
  /** For `durableObjectStore` alone. Never route outside requests here: whoever can write can pause the host. */
  fetch(request: Request): Promise<Response>;
  alarm(): Promise<void>;
}
