// Hooks that load resources and reload them when the record changes.
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../base/errors.ts";
import { type Kind, keyOf, type Resources, type Study } from "../resources.ts";
import type { DataSource } from "./source.ts";

export interface Shown {
  source: DataSource;
  version: string;
  study: Study;
}

export const ShownContext = createContext<Shown | null>(null);

export function useShown(): Shown {
  const shown = useContext(ShownContext);
  if (shown === null) throw new Error("No record is loaded.");
  return shown;
}

/** Both fields are undefined until the first response arrives. */
export interface Loaded<T> {
  value?: T;
  error?: string;
}

/**
 * Loads a resource whenever `version` changes, unless it is null. The old value is kept until the new one arrives,
 * which preserves the scroll position. Each load waits for the previous one, so that slow loads do not pile up.
 */
export function useLoad<K extends Kind>(
  source: DataSource,
  version: string | null,
  kind: K,
  ...args: Resources[K]["args"]
): Loaded<Resources[K]["value"]> {
  const key = keyOf(kind, ...args);
  const [state, setState] = useState<Loaded<Resources[K]["value"]> & { key?: string }>({});
  const queue = useRef({ key, last: Promise.resolve() });
  if (queue.current.key !== key) queue.current = { key, last: Promise.resolve() };
  useEffect(() => {
    const own = queue.current;
    let isLatest = version !== null;
    own.last = own.last.then(async () => {
      if (!isLatest) return;
      const loaded = await source.load(kind, ...args).then(
        (value) => ({ value }),
        (error) => ({ error: messageOf(error) }),
      );
      if (queue.current === own) setState({ key, ...loaded });
    });
    return () => {
      isLatest = false;
    };
  }, [key, version]);
  return state.key === key ? state : {};
}

/** Loads a resource, and reloads it whenever the record changes. */
export function useResource<K extends Kind>(kind: K, ...args: Resources[K]["args"]): Loaded<Resources[K]["value"]> {
  const { source, version } = useShown();
  return useLoad(source, version, kind, ...args);
}

/** Loads a resource of one attempt, and stops reloading it once the attempt has ended. */
export function useOfAttempt<K extends "attempt" | "told" | "requests">(
  kind: K,
  ...args: Resources[K]["args"]
): Loaded<Resources[K]["value"]> {
  const { source, version, study } = useShown();
  const [run, attempt] = args;
  const end = study.runs.find(({ id }) => id === run)?.history[attempt - 1];
  return useLoad(source, end ?? version, kind, ...args);
}
