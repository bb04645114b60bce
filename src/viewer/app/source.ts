// The two sources of data for the pages: the server, and the HTML file that contains them.
import { type ResourceKind, type Resources, resourceKey } from "../resources.ts";

export interface DataSource {
  /** Whether the record may change while the page is open. */
  live: boolean;
  load<K extends ResourceKind>(kind: K, ...args: Resources[K]["args"]): Promise<Resources[K]["value"]>;
}

export const serverSource: DataSource = {
  live: true,
  async load(kind, ...args) {
    const response = await fetch(`data/${resourceKey(kind, ...args)}`);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  },
};

export const fileSource: DataSource = {
  live: false,
  async load(kind, ...args) {
    const key = resourceKey(kind, ...args);
    const packed = document.getElementById(key)?.textContent;
    if (!packed) throw new Error(`This HTML file does not contain the data for ${key}.`);
    const stream = new Blob([decodeBase64(packed)]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  },
};

export function decodeBase64(base64: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}
