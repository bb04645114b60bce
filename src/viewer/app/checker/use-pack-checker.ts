// The state of the reader's check of a pack. A pack can be dropped on any page.
import { useEffect, useRef, useState } from "preact/hooks";
import type { PackCheck } from "../../check-pack.ts";
import { href } from "../route.ts";
import { loadCheckerScript, runChecker } from "./start-checker.ts";

interface CheckState {
  /** The name of the last file that the reader chose. */
  name?: string;
  /** What the checker is doing, while it runs. */
  progress?: string;
  check?: PackCheck;
}

export interface PackChecker extends CheckState {
  /** The last check that compared the page's content with its record. A check of another file does not undo it. */
  comparison?: PackCheck;
  start(file: File): void;
  cancel(): void;
}

const COMPARED: PackCheck["relation"][] = ["same", "later", "later-changed", "differs"];

export function usePackChecker(acceptsDrops: boolean): PackChecker {
  const [state, setState] = useState<CheckState>({});
  const [comparison, setComparison] = useState<PackCheck>();
  const script = useRef<Promise<string>>(null);
  const running = useRef<AbortController>(null);

  const replaceState = (next: CheckState): void => {
    running.current?.abort();
    setState(next);
  };
  const start = async (file: File): Promise<void> => {
    const { name } = file;
    replaceState({ name, progress: "Starting…" });
    running.current = new AbortController();
    const { signal } = running.current;
    script.current ??= loadCheckerScript();
    const check = await runChecker(script.current, file, (progress) => setState({ name, progress }), signal);
    if (signal.aborted) return;
    setState({ name, check });
    if (COMPARED.includes(check.relation)) setComparison(check);
  };

  useEffect(() => {
    if (!acceptsDrops) return;
    const allowDrop = (event: DragEvent): void => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    };
    const drop = (event: DragEvent): void => {
      const [file, ...others] = event.dataTransfer?.files ?? [];
      if (!file) return;
      event.preventDefault();
      location.hash = href(["verification"]);
      const isFolder = event.dataTransfer?.items[0]?.webkitGetAsEntry()?.isDirectory;
      if (others.length === 0 && !isFolder) return void start(file);
      const reason = `Drop one pack: the zip file that "pinspect pack" wrote, not ${isFolder ? "a folder" : "several files"}.`;
      replaceState({ check: { relation: "unchecked", reason } });
    };
    addEventListener("dragover", allowDrop);
    addEventListener("drop", drop);
    return () => {
      removeEventListener("dragover", allowDrop);
      removeEventListener("drop", drop);
    };
  }, [acceptsDrops]);

  return { ...state, comparison, start, cancel: () => replaceState({}) };
}
