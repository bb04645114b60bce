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
    return unpackResource(key, document.getElementById(key)?.textContent);
  },
};

/** Returns the stored form of everything that `fileSource` can load, by key. */
export function listEmbeddedResources(): Map<string, string> {
  const ids = [...document.querySelectorAll("body > script[id]")].map(({ id }) => id);
  // Another element could have the same id, so each one is looked up as `fileSource` does.
  return new Map(ids.map((id) => [id, document.getElementById(id)?.textContent ?? ""]));
}

export async function unpackResource<T>(key: string, packed: string | null | undefined): Promise<T> {
  if (!packed) throw new Error(`This HTML file does not contain the data for ${key}.`);
  return unpack(packed).json();
}

/** `packed` is gzip in Base64. */
export function unpack(packed: string): Response {
  return new Response(new Blob([decodeBase64(packed)]).stream().pipeThrough(new DecompressionStream("gzip")));
}

export function decodeBase64(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}
