// PInspect uses `node:vm` only to give a pattern search a time limit. A worker cannot interrupt itself, so it tells the
// page when a search starts and ends, and the page stops a worker that is stuck.
import type { CheckerMessage } from "../messages.ts";

export function createContext<T>(context: T): T {
  return context;
}

export class Script {
  runInContext<T>({ search }: { search(): T }): T {
    postMessage({ isSearching: true } satisfies CheckerMessage);
    try {
      return search();
    } finally {
      postMessage({ isSearching: false } satisfies CheckerMessage);
    }
  }
}
