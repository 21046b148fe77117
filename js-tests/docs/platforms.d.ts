// The globals that samples for other runtimes use.
declare const chrome: {
  storage: Record<'local' | 'session', import('forbear/extension').StorageArea>;
  alarms: { create(name: string, when: object): void; onAlarm: { addListener(listener: () => unknown): void } };
};
declare const Deno: { openKv(path?: string): Promise<Parameters<typeof import('forbear/deno').denoKvStore>[0]> };
declare module 'cloudflare:workers' {
  export const env: { HOSTS: Parameters<typeof import('forbear/cloudflare').durableObjectStore>[0] };
}
