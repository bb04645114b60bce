// Starts the viewer. This file has few imports, so that the threads start before the server's code is loaded.
import { PInspectError } from "../base/errors.ts";
import { VIEWER_PORT } from "../base/package.ts";
import { RESULT_FORMAT } from "../format/result.ts";
import { createThreadedJobs } from "./threads.ts";

export interface ViewOptions {
  /** The default is 41081. Use 0 for any free port. */
  port?: number;
}

export interface Viewer {
  format: number;
  /** The URL contains a secret that the server requires, and ends in a slash. */
  url: string;
  close(): Promise<void>;
}

/** Serves the record's pages on loopback until `close` is called. */
export async function view(path: string, { port = VIEWER_PORT }: ViewOptions = {}): Promise<Viewer> {
  if (!Number.isInteger(port) || port < 0 || port > 65535) {
    throw new PInspectError(
      "input",
      `${port} is not a port number. Use a number from 1 to 65535, or 0 for any free port.`,
    );
  }
  const closing = new AbortController();
  try {
    const jobs = createThreadedJobs(path, closing.signal);
    const { serve } = await import("./server.ts");
    const server = await serve(path, port, jobs);
    const close = (): Promise<void> => {
      closing.abort();
      return server.close();
    };
    return { format: RESULT_FORMAT, url: server.url, close };
  } catch (error) {
    closing.abort();
    throw error;
  }
}
