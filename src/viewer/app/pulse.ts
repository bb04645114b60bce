import { useEffect, useState } from "preact/hooks";
import type { DataSource } from "./source.ts";

const POLL_MILLISECONDS = 1000;

export interface Pulse {
  /** The version of the record's files, or null until it is known. */
  version: string | null;
  /** The files changed since the previous poll, so verifying them now would be wasted work. */
  moving: boolean;
  /** The server is not responding, or cannot find the record. */
  lost: boolean;
}

export function usePulse(source: DataSource): Pulse {
  const [pulse, setPulse] = useState<Pulse>({ version: null, moving: false, lost: false });
  useEffect(() => {
    const look = async (): Promise<void> => {
      const version = await source.load("version").catch(() => null);
      setPulse((last) => {
        const moving = version !== null && last.version !== null && version !== last.version;
        const lost = version === null;
        if (!moving && !last.moving && lost === last.lost && last.version !== null) return last;
        return { version: version ?? last.version, moving, lost };
      });
      if (source.live) setTimeout(look, POLL_MILLISECONDS);
    };
    look();
  }, [source]);
  return pulse;
}
