import { useEffect, useState } from "preact/hooks";
import type { DataSource } from "./source.ts";

const POLL_MILLISECONDS = 1000;

export interface PollState {
  /** The version of the record's files, or null until it is known. */
  version: string | null;
  /** The files changed since the previous poll, so verifying them now would be wasted work. */
  isChanging: boolean;
  /** The server is not responding, or cannot find the record. */
  isDisconnected: boolean;
}

export function usePolling(source: DataSource): PollState {
  const [poll, setPoll] = useState<PollState>({ version: null, isChanging: false, isDisconnected: false });
  useEffect(() => {
    const checkVersion = async (): Promise<void> => {
      const version = await source.load("version").catch(() => null);
      setPoll((last) => {
        const isChanging = version !== null && last.version !== null && version !== last.version;
        const isDisconnected = version === null;
        if (!isChanging && !last.isChanging && isDisconnected === last.isDisconnected && last.version !== null)
          return last;
        return { version: version ?? last.version, isChanging, isDisconnected };
      });
      if (source.live) setTimeout(checkVersion, POLL_MILLISECONDS);
    };
    checkVersion();
  }, [source]);
  return poll;
}
