// Each real agent program, in a real sandbox, in runs where nothing unusual happens.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { extract, told, verify } from "../../src/index.ts";
import { eventsOf, provider, ran, scratch } from "../support/study.ts";
import { site } from "../support/web.ts";
import { inOrder, isTested, noSandbox, PROGRAMS, subject, textsOf } from "./support.ts";

const MISSION = '  --help me plan.\r\nПлан, 計画 🤹, @nobody.txt, "quotes", $HOME and `ticks`.\n\n';
const SYSTEM = ' Be brief.\r\n\tПиши "кратко", \\n $& {env:HOME}\n';
const KEY = "sk-real-0123456789abcdef";

describe.skipIf(noSandbox).each(PROGRAMS.filter(isTested))("$agent", (program) => {
  describe("over two turns, ended by the tool", () => {
    let [study, blocks, scenes] = [];
    beforeAll(async () => {
      const server = await provider(
        inOrder([
          ...program.files.map((line) => ({ ...line, reasoning: "The file next.\n" })),
          { text: " A look around. \n", shell: "cd /workspace && cat plan.md; env" },
          ...Array.from({ length: 6 }, () => ({ shell: "true" })),
          { reasoning: "That will do.", text: "Here is the plan.\n" },
          { reasoning: "All done.", end: { summary: "Planned." } },
        ]),
        { key: KEY },
      );
      const settings = subject(program, { url: server.url(program.api), key_env: "KEY" });
      study = await ran({ ...settings, mission: MISSION, system: SYSTEM }, undefined, { env: { KEY } });
      ({ blocks } = await told(study.out, "run-1"));
      scenes = server.scenes;
    });

    test("the run ends, verifies, and leaves its file", async () => {
      expect(study.runs).toMatchObject([{ end: "tool", turns: 2, attempts: 1 }]);
      expect((await verify(study.out)).findings).toEqual([]);
      const out = join(scratch(), "files");
      await extract(study.out, "run-1", { out });
      expect(readFileSync(join(out, "plan.md"), "utf8")).toBe("final\n");
    });

    test("the mission and the system text arrive byte for byte, apart from what the program adds", () => {
      expect(textsOf(blocks, { source: "lock", role: "user" })).toEqual([MISSION, "Continue."]);
      expect(textsOf(blocks, { source: "lock", role: "system", kind: "text" })).toEqual([SYSTEM]);
      expect(textsOf(blocks, { source: "scaffold" }).join("").length).toBeGreaterThan(10_000);
    });

    test("the end tool is listed at once, and one more request after its call lets the program finish", () => {
      expect(scenes[0].tools).toContain(program.endTool);
      expect(scenes.at(-2).said).toBe("Continue.");
      expect(scenes.at(-1).results.join("")).toContain("Received.");
    });

    test("the second turn goes on from the first", () => {
      const history = scenes.at(-1).blocks.map(({ text }) => text.trim());
      expect(history).toEqual(expect.arrayContaining([MISSION.trim(), "A look around.", "Here is the plan."]));
    });

    test("every block has a source, and the program makes no call or connection of its own", () => {
      expect(textsOf(blocks, { source: "unaccounted" })).toEqual([]);
      expect(new Set(blocks.map(({ thread }) => thread))).toEqual(new Set(["main"]));
      expect(study.runs[0].tallies).toMatchObject([{ forbidden: 0, contextChanges: 0, network: { attempts: 0 } }]);
    });

    test("offline, the program offers no web tool and does not claim to have a network", () => {
      const opening = scenes[0].blocks.map(({ name, text }) => name ?? text).join("\n");
      expect(opening).not.toMatch(/network access is|^(google_)?web_?(search|fetch)$/im);
      expect(JSON.stringify(scenes[0].blocks)).not.toContain("web__run");
    });

    test.runIf(program.agent === "gemini-cli")(
      "the program lists only one skill, because two could come in either order",
      () => {
        expect(
          textsOf(scenes[0].blocks, { role: "system" })
            .join()
            .match(/<skill>/g),
        ).toHaveLength(1);
      },
    );

    test("the subject's shell sees no real key", () => {
      const results = textsOf(blocks, { source: "tool" }).join("\n");
      expect(results).toContain("HOME=/home/user");
      expect(results).not.toContain(KEY);
    });
  });

  test("a marker ends the run, the model's settings are in the request, and a mission that names no command stays text", async () => {
    const server = await provider(() => "All set.\nDONE");
    const front = await site(async ({ url, body }, response) => {
      const reply = await fetch(server.origin + url, { method: "POST", body });
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
    });
    const url = server.url(program.api).replace(server.origin, front.url);
    const settings = subject(program, { url, settings: program.settings });
    // Gemini CLI would act on such a mission, so `lock` refuses it there.
    const mission = program.agent === "gemini-cli" ? "Make a plan." : "/begin and read @note.txt, then ultrathink.\r\n";
    const ending = { rule: "marker", instruction: "End with DONE." };
    const more = { mission, workspace: "files", ending, limits: { turns: 1 } };
    const { runs, out } = await ran({ ...settings, ...more }, undefined, {
      files: { "files/note.txt": "A private note." },
    });
    expect(runs).toMatchObject([{ end: "marker", tallies: [{ unaccounted: 0 }] }]);
    expect(server.scenes[0].tools).not.toContain(program.endTool);
    expect(JSON.parse(front.hits[0].body)).toMatchObject(program.settings);
    const { blocks } = await told(out, "run-1");
    expect(textsOf(blocks, { source: "lock", role: "user" })).toEqual([`${mission}\n\nEnd with DONE.`]);
    expect(JSON.stringify(blocks)).not.toContain("A private note.");
  });

  test("with no ending rule the run reaches its limit, and with web_tools a search is allowed and counted", async () => {
    const settings = { ending: "none", limits: { turns: 2 }, network: "open", web_tools: true };
    const { runs, out } = await ran({ ...subject(program), ...settings }, inOrder([program.search ?? "DONE", "DONE"]));
    const searches = program.search ? 1 : 0;
    const tally = { forbidden: 0, network: { attempts: searches, vendor: searches, refused: 0 } };
    expect(runs).toMatchObject([{ end: "limit:turns", turns: 2, tallies: [tally] }]);
    const { blocks } = await told(out, "run-1");
    expect(textsOf(blocks, { source: "scaffold", kind: "tool" }).join()).toMatch(/web_?search|webfetch|web__run/i);
    expect(textsOf(blocks, { source: "unaccounted", thread: "main" })).toEqual([]);
    const searching = eventsOf(out).filter(({ type, web }) => type === "request" && web.length > 0);
    expect(searching.map(({ placement }) => placement?.thread)).not.toContain("main");
  });
});

describe.skipIf(noSandbox || !isTested({ agent: "opencode" }))("opencode on the other APIs", () => {
  test.each([
    ["openai-responses", "gpt-5.5"],
    ["openai-chat", "maker/model-1"],
    ["gemini", "gemini-3.8-flash"],
  ])("completes a run on %s", async (api, id) => {
    const script = inOrder([{ reasoning: "Look first.", text: "Looking.", shell: "echo hello" }, { end: {} }]);
    const { runs } = await ran({ ...subject({ agent: "opencode", api, id }), limits: { turns: 1 } }, script);
    expect(runs).toMatchObject([{ end: "tool", tallies: [{ steps: 2, unaccounted: 0, network: { attempts: 0 } }] }]);
  });
});
