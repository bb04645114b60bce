// Compares what two runs were told, block by block and word by word, and the files that they left.
import { type Change, diffWordsWithSpace } from "diff";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import {
  type BlockDifference,
  differences,
  type GivenDifference,
  givenDifferences,
} from "../../../record/differences.ts";
import type { RunStatus } from "../../../record/status.ts";
import type { ToldBlock } from "../../../record/told.ts";
import { Verbatim } from "../components/fold.tsx";
import { LongList } from "../components/long-list.tsx";
import { Pending } from "../components/pending.tsx";
import { useAttemptResource, useViewer } from "../data.ts";
import type { Query } from "../route.ts";
import { splitArguments } from "./arguments.ts";
import { FileComparison } from "./compare-files.tsx";
import { linkToTab, type RunLocation, readerChoices, selectedRole } from "./location.ts";
import { BlockHeading, RoleChoices } from "./told.tsx";

/** Two texts with more changed words than this are shown side by side without highlighting. */
const MAX_EDITS = 300;
/** The number of unchanged characters to show on each side of a change. */
const CONTEXT_LENGTH = 120;

export function DiffTab({ runLocation }: { runLocation: RunLocation }): VNode {
  const { runs, arms } = useViewer().study;
  const includeOutput = runLocation.query.has("output");
  const role = selectedRole(runLocation);
  const withRole = new Set(arms.filter(({ cast }) => cast.some(({ name }) => name === role)).map(({ id }) => id));
  const others = runs.filter(({ id, arm, attempts }) => id !== runLocation.run && attempts > 0 && withRole.has(arm));
  const thisRun = runs.find(({ id }) => id === runLocation.run);
  const onTask = others.filter(({ task }) => task === thisRun?.task);
  const other =
    others.find(({ id }) => id === runLocation.query.get("with")) ??
    onTask.find(({ arm }) => arm !== thisRun?.arm) ??
    onTask[0] ??
    others[0];
  const requestedRun = runLocation.query.get("with");
  const choose = (change: Query): void =>
    location.replace(linkToTab(runLocation, "diff", { ...readerChoices(runLocation.query), role, ...change }));
  return (
    <>
      <RoleChoices runLocation={runLocation} tab="diff" />
      {requestedRun !== null && requestedRun !== other?.id && requestedRun !== runLocation.run && (
        <p class="warning">
          Run “{printable(requestedRun)}” does not exist, has not started or does not have this role.
        </p>
      )}
      {other ? (
        <>
          <div class="tools start">
            <label>
              Compare with run{" "}
              <select value={other.id} onChange={({ currentTarget }) => choose({ with: currentTarget.value })}>
                {others.map(({ id }) => (
                  <option value={id}>{id}</option>
                ))}
              </select>
            </label>
            <label>
              <input
                type="checkbox"
                checked={includeOutput}
                onChange={() => choose({ output: includeOutput ? undefined : 1 })}
              />{" "}
              Include the model’s own output and tool results
            </label>
          </div>
          <section>
            <h2>What the runs were given</h2>
            <DifferenceList runLocation={runLocation} other={other} includeOutput={includeOutput} />
          </section>
          <section>
            <h2>The files that the runs left</h2>
            <FileComparison runLocation={runLocation} other={other} />
          </section>
        </>
      ) : (
        <p class="hint">There is nothing to compare with, because no other run with this role has started.</p>
      )}
    </>
  );
}

function DifferenceList({
  runLocation,
  other,
  includeOutput,
}: {
  runLocation: RunLocation;
  other: RunStatus;
  includeOutput: boolean;
}): VNode {
  const here = useAttemptResource("told", runLocation.run, runLocation.attempt, selectedRole(runLocation));
  const there = useAttemptResource("told", other.id, other.attempts, selectedRole(runLocation));
  const found = useMemo(() => {
    return (
      here.value && there.value && differences(here.value.blocks, there.value.blocks, { inputsOnly: !includeOutput })
    );
  }, [here.value, there.value, includeOutput]);
  if (!found || !here.value || !there.value) return <Pending of={here.value ? there : here} />;
  const [mine, theirs] = [here.value.given, there.value.given];
  const all = [
    ...found,
    ...givenDifferences(mine.settings, theirs.settings).map((difference) => ({ ...difference, kind: "setting" })),
    ...givenDifferences(mine.files, theirs.files).map((difference) => ({ ...difference, kind: "file" })),
  ];
  if (all.length === 0) return <p class="lead">Both runs were given the same text, settings and files.</p>;
  return (
    <>
      <p class="hint">
        There {all.length === 1 ? "is" : "are"} {count(all.length, "difference")} in what the two runs were given.
        Everything that is identical is hidden.
      </p>
      <div class="sides">
        <h3>{runLocation.run}</h3>
        <h3>{other.id}</h3>
      </div>
      <LongList items={all} height={160} lazy={all.length > 30}>
        {(difference) =>
          "kind" in difference ? <GivenComparison {...difference} /> : <BlockComparison difference={difference} />
        }
      </LongList>
    </>
  );
}

function GivenComparison({ kind, name, here, there }: GivenDifference & { kind: string }): VNode {
  const texts = readablePair(here, there, kind === "setting" ? unescapeSetting : String);
  const side = (value: string | null): VNode => (
    <div class="sourced lock">
      <p>
        <strong class="source">{kind}</strong> {name}
      </p>
      {value === null ? <p class="hint">Not in this run.</p> : <Verbatim text={value} />}
    </div>
  );
  return <div class="sides">{texts.map(side)}</div>;
}

function BlockComparison({ difference: { here, there } }: { difference: BlockDifference<ToldBlock> }): VNode {
  const { texts, changes } = useMemo(() => {
    const isJson = ["call", "tool"].includes((here ?? there)?.kind ?? "");
    const [mine, theirs] = readablePair(here?.text ?? null, there?.text ?? null, isJson ? unescapeFields : String);
    return { texts: { removed: mine, added: theirs }, changes: mine && theirs ? diffWords(mine, theirs) : null };
  }, [here, there]);
  const side = (block: ToldBlock | null, changeKind: "removed" | "added"): VNode => {
    if (block === null) return <div class="hint nothing">Not sent in this run.</div>;
    const marked = changes?.map((change): ComponentChild => {
      if (!change.added && !change.removed) return shortenUnchanged(change.value);
      return change[changeKind] && (changeKind === "added" ? <ins>{change.value}</ins> : <del>{change.value}</del>);
    });
    return (
      <div class={`sourced ${block.source}`}>
        <p>
          <BlockHeading block={block} /> · turn {block.turn}
        </p>
        {marked ? <pre>{marked}</pre> : <Verbatim text={texts[changeKind] ?? ""} />}
      </div>
    );
  };
  return (
    <div class="sides">
      {side(here, "removed")}
      {side(there, "added")}
    </div>
  );
}

/** Formats both sides, unless that would hide their difference. */
function readablePair(
  here: string | null,
  there: string | null,
  format: (text: string) => string,
): [string | null, string | null] {
  const [mine, theirs] = [here && format(here), there && format(there)];
  return mine === theirs ? [here, there] : [mine, theirs];
}

/** Writes each field of a JSON object under its name, so that code has its own line breaks and quotes. */
function unescapeFields(json: string): string {
  const fields = splitArguments(json).map(([name, value]) => {
    return name === "" ? value : `${name}:${value.includes("\n") ? "\n" : " "}${value}`;
  });
  return fields.join("\n") || json;
}

/** A text, or a list of texts such as commands, is written out if its JSON has escapes. */
function unescapeSetting(json: string): string {
  if (!json.includes("\\")) return json;
  try {
    const values: unknown[] = [JSON.parse(json)].flat();
    return values.every((value) => typeof value === "string") ? printable(values.join("\n\n")) : json;
  } catch {
    // Spelling out a control character can make the JSON invalid.
    return json;
  }
}

/** Returns null if the texts have so little in common that highlighting would not help. */
function diffWords(here: string, there: string): Change[] | null {
  const changes = diffWordsWithSpace(here, there, { maxEditLength: MAX_EDITS }) ?? [];
  const shared = changes.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.length), 0);
  return shared > Math.min(here.length, there.length) / 2 ? changes : null;
}

function shortenUnchanged(same: string): ComponentChild {
  if (same.length <= 3 * CONTEXT_LENGTH) return same;
  const gap = <span class="gap"> [{count(same.length - 2 * CONTEXT_LENGTH, "identical character")}] </span>;
  return [same.slice(0, CONTEXT_LENGTH), gap, same.slice(-CONTEXT_LENGTH)];
}
