// Hooks that load resources and reload them when the record changes.
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import { type ResourceKind, type Resources, resourceKey, type Study } from "../resources.ts";
import type { DataSource } from "./source.ts";

export interface ViewerState {
  source: DataSource;
  version: string;
  study: Study;
}

export const ViewerContext = createContext<ViewerState | null>(null);

export function useViewer(): ViewerState {
  const viewer = useContext(ViewerContext);
  if (viewer === null) throw new Error("No record is loaded.");
  return viewer;
}

/** Both fields are undefined until the first response arrives. */
export interface LoadState<T> {
  value?: T;
  error?: string;
}

/**
 * Loads a resource whenever `version` changes, unless it is null. The old value is kept until the new one arrives,
 * which preserves the scroll position. Each load waits for the previous one, so that slow loads do not pile up.
 */
export function useLoad<K extends ResourceKind>(
  source: DataSource,
  version: string | null,
  kind: K,
  ...args: Resources[K]["args"]
): LoadState<Resources[K]["value"]> {
  const key = resourceKey(kind, ...args);
  const [state, setState] = useState<LoadState<Resources[K]["value"]> & { key?: string }>({});
  const queue = useRef({ key, last: Promise.resolve() });
  if (queue.current.key !== key) queue.current = { key, last: Promise.resolve() };
  useEffect(() => {
    const currentQueue = queue.current;
    let isLatest = version !== null;
    currentQueue.last = currentQueue.last.then(async () => {
      if (!isLatest) return;
      const loaded = await source.load(kind, ...args).then(
        (value) => ({ value }),
        (error) => ({ error: messageOf(error) }),
      );
      if (queue.current === currentQueue) setState({ key, ...loaded });
    });
    return () => {
      isLatest = false;
    };
  }, [key, version]);
  return state.key === key ? state : {};
}

/** Loads a resource, and reloads it whenever the record changes. */
export function useResource<K extends ResourceKind>(
  kind: K,
  ...args: Resources[K]["args"]
): LoadState<Resources[K]["value"]> {
  const { source, version } = useViewer();
  return useLoad(source, version, kind, ...args);
}

/** Loads a resource of one attempt, and stops reloading it once the attempt has ended. */
export function useAttemptResource<K extends "attempt" | "told" | "requests">(
  kind: K,
  ...args: Resources[K]["args"]
): LoadState<Resources[K]["value"]> {
  const { source, version, study } = useViewer();
  const [run, attempt] = args;
  const end = study.runs.find(({ id }) => id === run)?.history[attempt - 1];
  return useLoad(source, end ?? version, kind, ...args);
}
