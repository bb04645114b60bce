/** This image has Python and Git. */
export const DEFAULT_IMAGE = "docker.io/library/python:3.13-bookworm";

/** Node's official image, from which every sandbox image gets its Node. */
export const NODE_IMAGE = "docker.io/library/node:22.20.0-bookworm-slim";

/** The name of an image with its tag replaced by a digest. */
export function byDigest(image: string, digest: string): string {
  return `${image.replace(/@.*/, "").replace(/:[^:/]*$/, "")}@${digest}`;
}
