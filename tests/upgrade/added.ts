// Where today's report or export of a record of release 1.0 says more than that release did. The stored results stay.

/** Every comparison now has an interval where anything varies. It must hold the release's difference. */
const INTERVALS = [
  /comparisons\[\d+\]$/,
  (old, now) => {
    const holds = now?.interval?.low <= old.difference && old.difference <= now.interval.high;
    return old.interval === null && holds ? { ...old, interval: now.interval } : old;
  },
];
/** Runs are missing, so no verdict is final. */
const INTERIM = [/comparisons\[\d+\]\.verdict$/, () => "interim"];

/** No version of the bare agent ran for a run that never started. */
const UNSTARTED = [
  /^left-out\/[^/]+\.json$/,
  (old) => (old.session_id.startsWith("unstarted-") ? { ...old, agent: { ...old.agent, version: "unknown" } } : old),
];

/** With so few runs in each arm, the endings can differ by chance. */
const FEW_ENDINGS = [/warnings\[endings-differ\]$/, () => undefined];

/** `messages.csv` gave no source for a tool's result, except where a compaction's thread was sent it. */
export const RESULT_SOURCES = [
  /^messages\.csv\[\d+\]$/,
  (old, now) => {
    const isGained =
      old?.kind === "result" && old.source === "" && /^(tool|scaffold|unaccounted|lock)\b/.test(now?.source);
    return isGained ? { ...old, source: now.source } : old;
  },
];

export const ADDED_SINCE_1 = {
  whole: [INTERVALS, FEW_ENDINGS],
  "whole.zip": [INTERVALS, FEW_ENDINGS],
  // Locked pieces of one message that follow each other are now listed as one.
  partner: [
    [
      /^blocks$/,
      (blocks) =>
        blocks.flatMap((block, at) =>
          block.text === "\n\n"
            ? []
            : blocks[at + 1]?.text === "\n\n"
              ? { ...block, text: `${block.text}\n\n` }
              : block,
        ),
    ],
    [/\.sources$/, (sources) => sources.filter((source, at) => source !== sources[at - 1])],
  ],
  split: [INTERVALS, FEW_ENDINGS],
  half: [INTERIM, UNSTARTED],
  killed: [INTERIM, UNSTARTED],
};
