import { setMaxListeners } from "node:events";

/** Creates a controller whose signal can have any number of listeners. */
export function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Calls `listener` when the signal aborts, or now if it has. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return () => signal?.removeEventListener("abort", listener);
}

/**
 * Runs `work` with a signal that aborts when any of `signals` does. Unlike `AbortSignal.any`, this removes its
 * listeners.
 */
export async function withCombinedSignal<T>(
  signals: (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = sharedController();
  const stops = signals.map((signal) => onAbort(signal, () => controller.abort(signal?.reason)));
  try {
    return await work(controller.signal);
  } finally {
    for (const stop of stops) stop();
  }
}
