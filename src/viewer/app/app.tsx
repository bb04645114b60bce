// The layout that all pages share, and the choice of which page to show.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { SCRIPTED_NOTICE } from "../../base/notices.ts";
import { AsWrittenContext } from "./components/markdown.tsx";
import { NotFound, Pending } from "./components/pending.tsx";
import { SavedFolds } from "./components/saved-folds.ts";
import { useLoad, ViewerContext } from "./data.ts";
import { FailedPage } from "./failed/page.tsx";
import { Header } from "./header.tsx";
import { Overview } from "./overview/overview.tsx";
import { usePolling } from "./polling.ts";
import { type Route, useRoute } from "./route.ts";
import { RunPage } from "./run/page.tsx";
import { RunsPage } from "./runs/page.tsx";
import { useScrollRestoration } from "./scroll-restoration.ts";
import { SearchPage } from "./search/page.tsx";
import type { DataSource } from "./source.ts";
import { useVerificationStatus, VerificationPage, type VerificationStatus } from "./verification.tsx";

export function App({ source }: { source: DataSource }): VNode {
  const route = useRoute();
  const poll = usePolling(source);
  const loaded = useLoad(source, poll.version, "study");
  const status = useVerificationStatus(source, poll);
  const study = loaded.value;
  const { version } = poll;
  const viewer = useMemo(() => (study && version !== null ? { source, version, study } : null), [study, version]);
  const [asWritten, setAsWritten] = useState(false);
  const asWrittenState = useMemo((): [boolean, typeof setAsWritten] => [asWritten, setAsWritten], [asWritten]);
  const [folds] = useState(() => new Map<string, boolean>());
  const main = useRef<HTMLElement>(null);
  const page = route.path.join("/");

  useScrollRestoration(route, () => {
    if (route.query.has("at")) return;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  });
  useLayoutEffect(() => {
    document.title = [route.path[1], study?.name, "PInspect"].filter(Boolean).join(" · ");
  }, [page, study?.name]);

  let content = <Pending of={poll.isDisconnected ? { error: status.sentence } : loaded} />;
  if (status.withheld) {
    content = <VerificationPage status={status} />;
  } else if (viewer) {
    content = (
      <ViewerContext.Provider value={viewer}>
        <AsWrittenContext.Provider value={asWrittenState}>
          <SavedFolds.Provider value={folds}>
            <CurrentPage route={route} status={status} />
          </SavedFolds.Provider>
        </AsWrittenContext.Provider>
      </ViewerContext.Provider>
    );
  }
  return (
    <>
      <div class="top">
        <Header name={study?.name} route={route} status={status} />
        {(study?.scripted || status.verification?.scripted) && <p class="scripted">{SCRIPTED_NOTICE}</p>}
        <UnverifiedBanner status={status} />
      </div>
      <main ref={main} tabIndex={-1}>
        {study?.abandoned && !status.withheld && (
          <p class="warning">
            This record is unfinished, because the command that was writing it was stopped or killed. Use “pinspect run”
            to resume it.
          </p>
        )}
        {content}
      </main>
    </>
  );
}

/** The banner stays up during re-verification, so that the page does not jump whenever a live record pauses. */
function UnverifiedBanner({
  status: { warns, withheld, sentence, verification },
}: {
  status: VerificationStatus;
}): VNode | null {
  const last = useRef<string | null>(null);
  if (warns || verification) last.current = warns ? sentence : null;
  return withheld || last.current === null ? null : (
    <p class="unproved" role="status">
      {warns ? sentence : "The record is being verified. Until that finishes, these results are unverified."}
    </p>
  );
}

function CurrentPage({ route, status }: { route: Route; status: VerificationStatus }): VNode {
  switch (route.path[0]) {
    case undefined:
      return <Overview route={route} status={status} />;
    case "runs":
      return <RunsPage route={route} />;
    case "run":
      return <RunPage route={route} />;
    case "failed":
      return <FailedPage route={route} />;
    case "search":
      return <SearchPage words={route.query.get("q") ?? ""} />;
    case "verification":
      return <VerificationPage status={status} />;
    default:
      return <NotFound what="page" />;
  }
}
