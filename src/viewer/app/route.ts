// Routes are in the URL's hash, so that they also work in a local file: #/run/ID/TAB?attempt=N&at=ANCHOR
import { useEffect, useState } from "preact/hooks";

export interface Route {
  path: string[];
  query: URLSearchParams;
}

export type Query = Record<string, string | number | undefined>;

/** Returns the query as it is written in a URL, without the question mark. */
export function toSearch(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return new URLSearchParams(pairs).toString();
}

export function href(path: string[], query: Query = {}): string {
  const search = toSearch(query);
  return `#/${path.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

/** Returns a link to the same page with some query parameters changed. A `section` applies only once. */
export function withQuery({ path, query }: Route, change: Query): string {
  return href(path, { ...Object.fromEntries(query), section: undefined, ...change });
}

/** Returns the anchor of a model call. A judge's quote links to its source with this anchor. */
export function callAnchor(participant: string, call: number): string {
  return `${participant}.${call}`;
}

export function fileAnchor(participant: string, path: string): string {
  return `${participant}/${path}`;
}

/** Returns the anchor of a measure's result under a lock, or of its label in a view that is not counted. */
export function gradeAnchor(lock: number, id: string, view?: string): string {
  return [lock, id, ...(view ? [view] : [])].join("/");
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export function currentRoute(): Route {
  const [path = "", ...search] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean).map(decodeSegment), query: new URLSearchParams(search.join("?")) };
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
