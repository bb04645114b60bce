// Gives a sandbox its layer, and notes which of its files are the layer's.
import { setTimeout as sleep } from "node:timers/promises";
import type { FileEntry } from "../../base/files.ts";
import { asGiven } from "../../base/listings.ts";
import { onAbort } from "../../base/signals.ts";
import type { GuestCall } from "../guest/protocol.ts";
import { HOME, type Layer, type Sandbox, WORKSPACE } from "../types.ts";
import { LayerView } from "./layer-view.ts";

const CLOCK_TICK_MS = 10;

/** Closes the sandbox if this fails. */
export async function copyLayer(
  sandbox: Sandbox,
  { workspace, home, streamBlob }: Layer,
  signal?: AbortSignal,
): Promise<void> {
  const stopListening = signal && onAbort(signal, () => void sandbox.close());
  try {
    await sandbox.put(WORKSPACE, asGiven(workspace), streamBlob);
    await sandbox.put(HOME, asGiven(home), streamBlob);
  } catch (error) {
    await sandbox.close();
    signal?.throwIfAborted();
    throw error;
  } finally {
    stopListening?.();
  }
}

/** Has the guest note the layer's files as they are now. Returns the view of each folder that lies over the layer. */
export async function markLayer(
  layer: Layer,
  given: FileEntry[],
  { tell, isMounted }: { tell(call: GuestCall): Promise<void>; isMounted: boolean },
): Promise<Map<string, LayerView>> {
  const views = new Map([
    [WORKSPACE, new LayerView(layer.workspace, given)],
    [HOME, new LayerView(layer.home, [])],
  ]);
  for (const folder of views.keys()) await tell({ op: "mark", folder, except: [] });
  // A change in the same tick of the kernel's clock as the copying would not show in a file's change time.
  if (!isMounted) await sleep(CLOCK_TICK_MS);
  return views;
}
