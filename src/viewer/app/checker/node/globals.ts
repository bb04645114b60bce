// The globals of Node that reading a record needs. The bundler puts them in place of each use.

import { Buffer } from "./buffer.ts";
import { addMissing } from "./lacks.ts";
import { posix } from "./path.ts";

/** The bundler lists the functions that these objects have in Node, as JSON. */
declare const NODE_FUNCTIONS: string;
const inNode: Record<"Buffer" | "buffer" | "posix", string[]> = JSON.parse(NODE_FUNCTIONS);

addMissing(Buffer, "Buffer.", inNode.Buffer);
addMissing(Buffer.prototype, "Buffer.prototype.", inNode.buffer);
addMissing(posix, "posix.", inNode.posix);

export { Buffer };

export const process = {
  /** A browser does not report processor time, so this gives the elapsed time, in microseconds. */
  cpuUsage: (since = { user: 0 }): { user: number } => ({ user: performance.now() * 1000 - since.user }),
};
