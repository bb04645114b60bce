// Everything that was sent to one role's model, labelled by source.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count, excerpt } from "../../../base/text.ts";
import { grouped } from "../../../base/units.ts";
import { groupBy } from "../../../base/values.ts";
import type { Source } from "../../../format/events.ts";
import type { Account, ToldBlock, ToldNote } from "../../../record/told.ts";
import { useOfAttempt } from "../data.ts";
import { Choices } from "../parts/choices.tsx";
import { Fold, Verbatim } from "../parts/fold.tsx";
import { LongList } from "../parts/long-list.tsx";
import { Pending } from "../parts/pending.tsx";
import { Target } from "../parts/target.tsx";
import { linkIn, type RunLocation, roleIn } from "./location.ts";

const SOURCES: Record<Source, string> = {
  lock: "fixed before the first run",
  scaffold: "added by the agent program",
  relay: "passed on from another role",
  tool: "the result of a tool call",
  model: "the model’s own earlier output",
  unaccounted: "the record does not show the source",
};

/** Scaffold text with more characters than this is collapsed. */
const LONG_SCAFFOLD = 400;

export function RoleChoices({ place, tab }: { place: RunLocation; tab: string }): VNode {
  const choices = place.cast.map(({ name }) => ({
    text: name,
    href: linkIn(place, tab, { role: name, with: place.query.get("with") ?? undefined }),
    current: name === roleIn(place),
  }));
  return <Choices label="Role" choices={choices} />;
}

export function Told({ place }: { place: RunLocation }): VNode {
  const loaded = useOfAttempt("told", place.run, place.attempt, roleIn(place));
  return (
    <div>
      <RoleChoices place={place} tab="told" />
      <p class="hint">
        This is everything that was sent to the model, taken from the recorded requests and labelled by source. Each
        block of text appears once, under the first request that contained it.
      </p>
      {loaded.value ? <Requests account={loaded.value} place={place} /> : <Pending of={loaded} />}
    </div>
  );
}

function Requests({ account, place }: { account: Account; place: RunLocation }): VNode {
  const calls = useMemo(() => {
    const all: (ToldNote | ToldBlock)[] = [...account.notes, ...account.blocks];
    return [...groupBy(all, ({ call }) => call)].sort(([a], [b]) => a - b);
  }, [account]);
  const bySource = groupBy<ToldBlock, string>(account.blocks, ({ source }) => source);
  const block = account.blocks[Number(place.query.get("at") ?? -1)];
  const sought = { block, mark: place.query.get("mark") };
  return (
    <>
      <ul class="sources">
        {Object.entries(SOURCES).map(([source, meaning]) => (
          <li class={`sourced ${source}`}>
            <strong class="source">{source}</strong> {grouped(bySource.get(source)?.length ?? 0)}
            <span class="hint">{meaning}</span>
          </li>
        ))}
      </ul>
      <LongList items={calls} height={200} target={calls.find(([call]) => call === block?.call)}>
        {([call, own]) => <Request key={call} call={call} own={own} place={place} sought={sought} />}
      </LongList>
    </>
  );
}

/** The block that the URL points to, and the words to highlight in it. */
interface Sought {
  block: ToldBlock | undefined;
  mark: string | null;
}

interface RequestProps {
  call: number;
  own: (ToldNote | ToldBlock)[];
  place: RunLocation;
  sought: Sought;
}

function Request({ call, own, place, sought }: RequestProps): VNode {
  const blocks = own.filter((one) => "source" in one);
  const [first] = blocks;
  const later = new Set(blocks.filter(({ index }, at) => index === blocks[at - 1]?.index));
  return (
    <section class="row">
      <div class="meta">
        <span>
          <strong>Request {call}</strong>{" "}
          {first &&
            `turn ${first.turn}, step ${first.step}${first.thread === "main" ? "" : `, thread ${first.thread}`}`}
        </span>
        <a href={linkIn(place, "request", { role: roleIn(place), call })}>raw request</a>
      </div>
      {own.map((one) => !("source" in one) && <p class="warning">{one.text}</p>)}
      {runsOfTools(blocks).map((run) =>
        run.length > 1 ? (
          <Tools tools={run} sought={sought} />
        ) : (
          run.map((one) => <BlockView block={one} continued={later.has(one)} sought={sought} />)
        ),
      )}
    </section>
  );
}

/** Groups consecutive scaffold tool definitions, because there may be dozens. Every other block is its own group. */
function runsOfTools(blocks: ToldBlock[]): ToldBlock[][] {
  const isTool = (block?: ToldBlock): boolean => block?.kind === "tool" && block.source === "scaffold";
  const runs: ToldBlock[][] = [];
  for (const [n, block] of blocks.entries()) {
    if (isTool(block) && isTool(blocks[n - 1])) runs.at(-1)?.push(block);
    else runs.push([block]);
  }
  return runs;
}

function Tools({ tools, sought }: { tools: ToldBlock[]; sought: Sought }): VNode {
  const names = excerpt(tools.map(({ name }) => name).join(", "), 70);
  return (
    <div class="sourced scaffold">
      <Fold
        summary={[<strong class="source">scaffold</strong>, ` ${count(tools.length, "tool")}: ${names}`]}
        open={tools.some((block) => block === sought.block)}
      >
        {() => tools.map((block) => <BlockView block={block} sought={sought} />)}
      </Fold>
    </div>
  );
}

export function BlockHead({ block: { source, role, kind, name, file } }: { block: ToldBlock }): VNode {
  const what = kind === "tool" ? "tool definition" : `${role} ${kind}`;
  return (
    <>
      <strong class="source">{source}</strong> {what} {name}
      {file && `from ${file}`}
    </>
  );
}

/** `continued` is true if this is a later piece of the previous block. */
function BlockView({ block, continued, sought }: { block: ToldBlock; continued?: boolean; sought: Sought }): VNode {
  const { source, text } = block;
  const head = [<BlockHead block={block} />, continued && <span class="hint"> · continued</span>];
  return (
    <Target class={`sourced ${source}`} isTarget={block === sought.block} mark={sought.mark}>
      {source === "scaffold" && text.length > LONG_SCAFFOLD ? (
        <Fold summary={[head, ` · ${count(text.length, "character")}`]}>{() => <Verbatim text={text} whole />}</Fold>
      ) : (
        <>
          <p class="head">{head}</p>
          {text.trim() === "" ? (
            <pre class="hint">{JSON.stringify(text)}</pre>
          ) : (
            <Verbatim text={text} lines={6} whole={source === "lock"} />
          )}
        </>
      )}
    </Target>
  );
}
