// The layout that all pages share, and the choice of which page to show.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { SCRIPTED_NOTICE } from "../../base/notices.ts";
import { ShownContext, useLoad } from "./data.ts";
import { Header } from "./header.tsx";
import { Overview } from "./overview/overview.tsx";
import { KeptFolds } from "./parts/kept-folds.ts";
import { AsWritten } from "./parts/markdown.tsx";
import { Missing, Pending } from "./parts/pending.tsx";
import { useKeptPlace } from "./place.ts";
import { usePulse } from "./pulse.ts";
import { type Route, useRoute } from "./route.ts";
import { RunPage } from "./run/page.tsx";
import { RunsPage } from "./runs/page.tsx";
import { SearchPage } from "./search/page.tsx";
import type { DataSource } from "./source.ts";
import { type Standing, useStanding, VerificationPage } from "./verification.tsx";

export function App({ source }: { source: DataSource }): VNode {
  const route = useRoute();
  const pulse = usePulse(source);
  const loaded = useLoad(source, pulse.version, "study");
  const standing = useStanding(source, pulse);
  const study = loaded.value;
  const { version } = pulse;
  const shown = useMemo(() => (study && version !== null ? { source, version, study } : null), [study, version]);
  const [asWritten, setAsWritten] = useState(false);
  const writtenSwitch = useMemo((): [boolean, typeof setAsWritten] => [asWritten, setAsWritten], [asWritten]);
  const [folds] = useState(() => new Map<string, boolean>());
  const main = useRef<HTMLElement>(null);
  const page = route.path.join("/");

  useKeptPlace(route, () => {
    if (route.query.has("at")) return;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  });
  useLayoutEffect(() => {
    document.title = [route.path[1], study?.name, "PInspect"].filter(Boolean).join(" · ");
  }, [page, study?.name]);

  let content = <Pending of={pulse.lost ? { error: standing.sentence } : loaded} />;
  if (standing.withheld) {
    content = <VerificationPage standing={standing} />;
  } else if (shown) {
    content = (
      <ShownContext.Provider value={shown}>
        <AsWritten.Provider value={writtenSwitch}>
          <KeptFolds.Provider value={folds}>
            <Page route={route} standing={standing} />
          </KeptFolds.Provider>
        </AsWritten.Provider>
      </ShownContext.Provider>
    );
  }
  return (
    <>
      <div class="top">
        <Header name={study?.name} route={route} standing={standing} />
        {(study?.scripted || standing.verification?.scripted) && <p class="scripted">{SCRIPTED_NOTICE}</p>}
        <Unproved standing={standing} />
      </div>
      <main ref={main} tabIndex={-1}>
        {study?.abandoned && !standing.withheld && (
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

/**
 * The banner stays up during re-verification, so that the page does not jump each time a live record stops changing.
 */
function Unproved({ standing: { warns, withheld, sentence, verification } }: { standing: Standing }): VNode | null {
  const last = useRef<string | null>(null);
  if (warns || verification) last.current = warns ? sentence : null;
  return withheld || last.current === null ? null : (
    <p class="unproved" role="status">
      {warns ? sentence : "The record is being verified. Until that finishes, these results are unverified."}
    </p>
  );
}

function Page({ route, standing }: { route: Route; standing: Standing }): VNode {
  switch (route.path[0]) {
    case undefined:
      return <Overview route={route} standing={standing} />;
    case "runs":
      return <RunsPage route={route} />;
    case "run":
      return <RunPage route={route} />;
    case "search":
      return <SearchPage words={route.query.get("q") ?? ""} />;
    case "verification":
      return <VerificationPage standing={standing} />;
    default:
      return <Missing what="page" />;
  }
}
