// Converts the checks of format 2, and their results, to the shapes of format 3.

import type { Stored } from "./types.ts";

export function upgradeChecks(design: Stored): Stored {
  return design;
}

export function upgradeCheckEvent(event: Stored): Stored {
  return event;
}
