// Everything that was sent to one role's model, labelled by source.
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count, excerpt } from "../../../base/text.ts";
import { formatThousands } from "../../../base/units.ts";
import { groupBy } from "../../../base/values.ts";
import type { Source } from "../../../format/events.ts";
import type { Account, ToldBlock, ToldNote } from "../../../record/told.ts";
import { Choices } from "../components/choices.tsx";
import { Fold, Verbatim } from "../components/fold.tsx";
import { LongList } from "../components/long-list.tsx";
import { Pending } from "../components/pending.tsx";
import { LinkTarget } from "../components/target.tsx";
import { useAttemptResource } from "../data.ts";
import { linkToTab, type RunLocation, readerChoices, selectedRole } from "./location.ts";

const SOURCE_MEANINGS: Record<Source, string> = {
  lock: "fixed before the first run",
  scaffold: "added by the agent program",
  relay: "passed on from another role",
  tool: "the result of a tool call",
  model: "the model’s own earlier output",
  unaccounted: "the record does not show the source",
};

/** Scaffold text with more characters than this is collapsed. */
const MAX_EXPANDED_SCAFFOLD = 400;

export function RoleChoices({ runLocation, tab }: { runLocation: RunLocation; tab: string }): VNode {
  const choices = runLocation.cast.map(({ name }) => ({
    text: name,
    href: linkToTab(runLocation, tab, { ...readerChoices(runLocation.query), role: name }),
    current: name === selectedRole(runLocation),
  }));
  return <Choices label="Role" choices={choices} />;
}

export function ToldTab({ runLocation }: { runLocation: RunLocation }): VNode {
  const loaded = useAttemptResource("told", runLocation.run, runLocation.attempt, selectedRole(runLocation));
  return (
    <div>
      <RoleChoices runLocation={runLocation} tab="told" />
      <p class="hint">
        This is everything that was sent to the model, taken from the recorded requests and labelled by source. Each
        block of text appears once, under the first request that contained it.
      </p>
      {loaded.value ? <RequestList account={loaded.value} runLocation={runLocation} /> : <Pending of={loaded} />}
    </div>
  );
}

function RequestList({ account, runLocation }: { account: Account; runLocation: RunLocation }): VNode {
  const calls = useMemo(() => {
    const all: (ToldNote | ToldBlock)[] = [...account.notes, ...account.blocks];
    return [...groupBy(all, ({ call }) => call)].sort(([a], [b]) => a - b);
  }, [account]);
  const bySource = groupBy<ToldBlock, string>(account.blocks, ({ source }) => source);
  const block = account.blocks[Number(runLocation.query.get("at") ?? -1)];
  const target = { block, mark: runLocation.query.get("mark") };
  return (
    <>
      <ul class="sources">
        {Object.entries(SOURCE_MEANINGS).map(([source, meaning]) => (
          <li class={`sourced ${source}`}>
            <strong class="source">{source}</strong> {formatThousands(bySource.get(source)?.length ?? 0)}
            <span class="hint">{meaning}</span>
          </li>
        ))}
      </ul>
      <LongList items={calls} height={200} target={calls.find(([call]) => call === block?.call)}>
        {([call, entries]) => (
          <RequestBlocks key={call} call={call} entries={entries} runLocation={runLocation} target={target} />
        )}
      </LongList>
    </>
  );
}

/** The block that the URL points to, and the words to highlight in it. */
interface BlockTarget {
  block: ToldBlock | undefined;
  mark: string | null;
}

interface RequestBlocksProps {
  call: number;
  entries: (ToldNote | ToldBlock)[];
  runLocation: RunLocation;
  target: BlockTarget;
}

function RequestBlocks({ call, entries, runLocation, target }: RequestBlocksProps): VNode {
  const blocks = entries.filter((entry) => "source" in entry);
  const notes = entries.filter((entry): entry is ToldNote => !("source" in entry));
  const [first] = blocks;
  const continuations = new Set(blocks.filter(({ index }, at) => index === blocks[at - 1]?.index));
  return (
    <section class="row">
      <div class="meta">
        <span>
          <strong>Request {call}</strong>{" "}
          {first &&
            `turn ${first.turn}, step ${first.step}${first.thread === "main" ? "" : `, thread ${first.thread}`}`}
        </span>
        <a href={linkToTab(runLocation, "request", { role: selectedRole(runLocation), call })}>raw request</a>
      </div>
      {notes.map(({ text, afterBlocks }) => !afterBlocks && <p class="warning">{text}</p>)}
      {groupToolDefinitions(blocks).map((group) =>
        group.length > 1 ? (
          <ToolDefinitions tools={group} target={target} />
        ) : (
          group.map((entry) => <BlockView block={entry} continued={continuations.has(entry)} target={target} />)
        ),
      )}
      {notes.map(({ text, afterBlocks }) => afterBlocks && <p class="warning">{text}</p>)}
    </section>
  );
}

/** Groups consecutive scaffold tool definitions, because there may be dozens. Every other block is its own group. */
function groupToolDefinitions(blocks: ToldBlock[]): ToldBlock[][] {
  const isTool = (block?: ToldBlock): boolean => block?.kind === "tool" && block.source === "scaffold";
  const groups: ToldBlock[][] = [];
  for (const [n, block] of blocks.entries()) {
    if (isTool(block) && isTool(blocks[n - 1])) groups.at(-1)?.push(block);
    else groups.push([block]);
  }
  return groups;
}

function ToolDefinitions({ tools, target }: { tools: ToldBlock[]; target: BlockTarget }): VNode {
  const names = excerpt(tools.map(({ name }) => name).join(", "), 70);
  return (
    <div class="sourced scaffold">
      <Fold
        summary={[<strong class="source">scaffold</strong>, ` ${count(tools.length, "tool")}: ${names}`]}
        holdsTarget={tools.some((block) => block === target.block)}
      >
        {() => tools.map((block) => <BlockView block={block} target={target} />)}
      </Fold>
    </div>
  );
}

export function BlockHeading({ block: { source, role, kind, name, file } }: { block: ToldBlock }): VNode {
  const what = kind === "tool" ? "tool definition" : `${role} ${kind}`;
  return (
    <>
      <strong class="source">{source}</strong> {what} {name}
      {file && `from ${file}`}
    </>
  );
}

/** `continued` is true if this is a later piece of the previous block. */
function BlockView({
  block,
  continued,
  target,
}: {
  block: ToldBlock;
  continued?: boolean;
  target: BlockTarget;
}): VNode {
  const { source, text } = block;
  const head = [<BlockHeading block={block} />, continued && <span class="hint"> · continued</span>];
  return (
    <LinkTarget class={`sourced ${source}`} isTarget={block === target.block} mark={target.mark}>
      {source === "scaffold" && text.length > MAX_EXPANDED_SCAFFOLD ? (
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
    </LinkTarget>
  );
}
