// Compares what two runs were told, block by block and word by word.
import { type Change, diffWordsWithSpace } from "diff";
import type { ComponentChild, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, printable } from "../../../base/text.ts";
import {
  type Difference,
  differences,
  type GivenDifference,
  givenDifferences,
  isOwn,
} from "../../../record/differences.ts";
import type { RunStatus } from "../../../record/status.ts";
import type { ToldBlock } from "../../../record/told.ts";
import { useOfAttempt, useShown } from "../data.ts";
import { Verbatim } from "../parts/fold.tsx";
import { LongList } from "../parts/long-list.tsx";
import { Pending } from "../parts/pending.tsx";
import { linkIn, type RunLocation, roleIn } from "./location.ts";
import { BlockHead, RoleChoices } from "./told.tsx";

/** Two texts with more changed words than this are shown side by side without highlighting. */
const MOST_EDITS = 300;
/** The number of unchanged characters to show on each side of a change. */
const CONTEXT = 120;

export function Diff({ place }: { place: RunLocation }): VNode {
  const { runs, arms } = useShown().study;
  const [withOwn, setWithOwn] = useState(false);
  const role = roleIn(place);
  const withRole = new Set(arms.filter(({ cast }) => cast.some(({ name }) => name === role)).map(({ id }) => id));
  const others = runs.filter(({ id, arm, attempts }) => id !== place.run && attempts > 0 && withRole.has(arm));
  const own = runs.find(({ id }) => id === place.run);
  const onTask = others.filter(({ task }) => task === own?.task);
  const other =
    others.find(({ id }) => id === place.query.get("with")) ??
    onTask.find(({ arm }) => arm !== own?.arm) ??
    onTask[0] ??
    others[0];
  const asked = place.query.get("with");
  const choose = (id: string): void => location.replace(linkIn(place, "diff", { role, with: id }));
  return (
    <>
      <RoleChoices place={place} tab="diff" />
      {asked !== null && asked !== other?.id && asked !== place.run && (
        <p class="warning">Run “{printable(asked)}” does not exist, has not started or does not have this role.</p>
      )}
      {other ? (
        <>
          <div class="tools start">
            <label>
              Compare with run{" "}
              <select value={other.id} onChange={({ currentTarget }) => choose(currentTarget.value)}>
                {others.map(({ id }) => (
                  <option value={id}>{id}</option>
                ))}
              </select>
            </label>
            <label>
              <input type="checkbox" checked={withOwn} onChange={() => setWithOwn(!withOwn)} /> Include the model’s own
              output and tool results
            </label>
          </div>
          <Differences place={place} other={other} withOwn={withOwn} />
        </>
      ) : (
        <p class="hint">There is nothing to compare with, because no other run with this role has started.</p>
      )}
    </>
  );
}

function Differences({ place, other, withOwn }: { place: RunLocation; other: RunStatus; withOwn: boolean }): VNode {
  const here = useOfAttempt("told", place.run, place.attempt, roleIn(place));
  const there = useOfAttempt("told", other.id, other.attempts, roleIn(place));
  const found = useMemo(() => {
    const isShown = (block: ToldBlock): boolean => withOwn || !isOwn(block);
    return (
      here.value && there.value && differences(here.value.blocks.filter(isShown), there.value.blocks.filter(isShown))
    );
  }, [here.value, there.value, withOwn]);
  if (!found || !here.value || !there.value) return <Pending of={here.value ? there : here} />;
  const [mine, theirs] = [here.value.given, there.value.given];
  const all = [
    ...found,
    ...givenDifferences(mine.settings, theirs.settings).map((one) => ({ ...one, kind: "setting" })),
    ...givenDifferences(mine.files, theirs.files).map((one) => ({ ...one, kind: "file" })),
  ];
  if (all.length === 0) return <p class="lead">Both runs were given the same text, settings and files.</p>;
  return (
    <>
      <p class="hint">
        There {all.length === 1 ? "is" : "are"} {count(all.length, "difference")} in what the two runs were given.
        Everything that is identical is hidden.
      </p>
      <div class="sides">
        <h2>{place.run}</h2>
        <h2>{other.id}</h2>
      </div>
      <LongList items={all} height={160} lazy={all.length > 30}>
        {(one) => ("kind" in one ? <GivenSides {...one} /> : <Sides difference={one} />)}
      </LongList>
    </>
  );
}

function GivenSides({ kind, name, here, there }: GivenDifference & { kind: string }): VNode {
  const side = (value: string | null): VNode => (
    <div class="sourced lock">
      <p>
        <strong class="source">{kind}</strong> {name}
      </p>
      {value === null ? <p class="hint">Not in this run.</p> : <Verbatim text={value} />}
    </div>
  );
  return (
    <div class="sides">
      {side(here)}
      {side(there)}
    </div>
  );
}

function Sides({ difference: { here, there } }: { difference: Difference<ToldBlock> }): VNode {
  const changes = useMemo(() => here && there && changesIn(here.text, there.text), [here?.text, there?.text]);
  const side = (block: ToldBlock | null, own: "removed" | "added"): VNode => {
    if (block === null) return <div class="hint nothing">Not sent in this run.</div>;
    const marked = changes?.map((change): ComponentChild => {
      if (!change.added && !change.removed) return shortened(change.value);
      return change[own] && (own === "added" ? <ins>{change.value}</ins> : <del>{change.value}</del>);
    });
    return (
      <div class={`sourced ${block.source}`}>
        <p>
          <BlockHead block={block} /> · turn {block.turn}
        </p>
        {marked ? <pre>{marked}</pre> : <Verbatim text={block.text} />}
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

/** Returns null if the texts have so little in common that highlighting would not help. */
function changesIn(here: string, there: string): Change[] | null {
  const changes = diffWordsWithSpace(here, there, { maxEditLength: MOST_EDITS }) ?? [];
  const shared = changes.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.length), 0);
  return shared > Math.min(here.length, there.length) / 2 ? changes : null;
}

function shortened(same: string): ComponentChild {
  if (same.length <= 3 * CONTEXT) return same;
  const gap = <span class="gap"> [{count(same.length - 2 * CONTEXT, "identical character")}] </span>;
  return [same.slice(0, CONTEXT), gap, same.slice(-CONTEXT)];
}
