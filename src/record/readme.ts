// The README that `pack` adds to a record, for a reader who has never used PInspect.

/**
 * No seal covers the README, so it says nothing about any one study and `verify` accepts only this exact text. The
 * text is part of the format: packs that hold it must verify in every later release.
 */
export const README = {
  path: "README.md",
  text: `# A PInspect record

This folder is the complete record of a controlled experiment on AI agents, made with PInspect. It holds the plan that
was locked before the first run, everything that the models were sent and replied, and how each run was graded. Every
number in the study's report can be computed again from it.

This README is the same in every pack, and says nothing about this study. If it is changed, the record does not verify.

## Check it in a browser

If the author also published the report as an HTML file, open that file and drop the zip file on it, without unzipping
it. The page checks the record offline, and says whether the page's numbers are this record's.

A forged page could also forge that check. If you do not trust the page's author, use the commands below.

## Check and read it with PInspect

Install PInspect from a source that you trust. RECORD is the zip file or this folder. These commands need no network or
API key, and run no program from the record.

    pinspect verify RECORD    # checks the record, and says what it does and does not prove
    pinspect report RECORD    # prints the results
    pinspect view RECORD      # shows the results and every transcript in a browser

\`verify\` prints the fingerprint, which identifies the plan, and the seal, which identifies the whole record. Compare
both with the values that the author published somewhere other than this pack.

No check can show that the author did not invent the whole record, or publish only the best of several.
\`pinspect rerun RECORD\` repeats the experiment with your own API keys.

## What is here

| Path | Content |
|---|---|
| \`experiment.lock.json\` | The plan: prompts, models, measures and the statistical test |
| \`ledger.jsonl\` | Everything that was started, finished and sealed, in order |
| \`runs/\` | One log for each attempt of a run |
| \`grades/\` | The logs of the judges and checks |
| \`blobs/\` | The files that the agents were given or made, each named by its SHA-256 |
`,
};
