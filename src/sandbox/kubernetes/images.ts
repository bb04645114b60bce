import { NODE_IMAGE } from "../image-names.ts";

/** The image that provides Node. PINSPECT_NODE_IMAGE names a mirror, for clusters that cannot pull from Docker Hub. */
export function nodeImage(): string {
  return process.env.PINSPECT_NODE_IMAGE || NODE_IMAGE;
}

/** The digest in an image's name, or in the `imageID` that a node reports; null if it was never in a registry. */
export function parseDigest(name: string): string | null {
  return /@(sha256:[0-9a-f]{64})$/.exec(name)?.[1] ?? null;
}
