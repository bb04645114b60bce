import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { href, type Route } from "./route.ts";
import { Badge, type VerificationStatus } from "./verification.tsx";

export function Header({ name, route, status }: { name?: string; route: Route; status: VerificationStatus }): VNode {
  const [page] = route.path;
  const kept = { amendment: route.query.get("amendment") ?? undefined };
  return (
    <header>
      <nav aria-label="Pages">
        <a class="name" href={href([], kept)} aria-current={page === undefined && "page"}>
          {name ?? "PInspect"}
        </a>
        <a href={href(["runs"], kept)} aria-current={page === "runs" && "page"}>
          Runs
        </a>
      </nav>
      <SearchBox words={page === "search" ? (route.query.get("q") ?? "") : ""} />
      <Badge status={status} />
      <ThemeButton />
    </header>
  );
}

function SearchBox({ words }: { words: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current) input.current.value = words;
  }, [words]);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      const isTyping = event.target instanceof HTMLInputElement && event.target.type === "search";
      if (event.key !== "/" || event.metaKey || (event.ctrlKey && !event.altKey) || isTyping) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);
  const search = (event: Event): void => {
    event.preventDefault();
    location.hash = href(["search"], { q: input.current?.value.trim() });
  };
  return (
    <form onSubmit={search}>
      <input ref={input} type="search" placeholder="Search" aria-label="Search runs" aria-keyshortcuts="/" />
    </form>
  );
}

/** Switches between the light and dark themes. The next visit uses the system's theme again. */
function ThemeButton(): VNode {
  const [flipped, setFlipped] = useState(false);
  const flip = (): void => {
    const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    document.documentElement.style.colorScheme = flipped ? "" : other;
    setFlipped(!flipped);
  };
  return (
    <button type="button" class="theme" onClick={flip} aria-label="Switch between light and dark themes">
      ◐
    </button>
  );
}
