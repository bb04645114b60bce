import { once } from "node:events";
import { appendFileSync, cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { report } from "../../src/report/report.ts";
import { pack } from "../../src/share/pack.ts";
import { describeVerification } from "../../src/viewer/app/verification-status.ts";
import { writeHtmlReport } from "../../src/viewer/html.ts";
import { recordVersion } from "../../src/viewer/version.ts";
import { view } from "../../src/viewer/view.ts";
import { cli, startCli } from "../support/cli.ts";
import { sha256 } from "../support/forge.ts";
import { ran, scratch } from "../support/study.ts";

/** Each step adds 4,000 characters that do not compress. */
function chatter({ step }) {
  return Array.from({ length: 64 }, (_, n) => sha256(`${step} ${n}`)).join(" ");
}

let short;
beforeAll(async () => {
  short = await ran({ ending: "none", limits: { turns: 10 } }, chatter);
});

async function serve(path = short.out) {
  const viewer = await view(path, { port: 0 });
  onTestFinished(viewer.close);
  return viewer;
}

async function sendRequest(url, options = {}) {
  const [response] = await once(request(url, options).end(), "response");
  const body = Buffer.concat(await response.toArray()).toString();
  return { status: response.statusCode, headers: response.headers, body };
}

test("the server listens on loopback and accepts only local host names", async () => {
  const { url } = await serve();
  const { hostname, port } = new URL(url);
  expect(hostname).toBe("127.0.0.1");
  const statusAs = async (host) => (await sendRequest(`${url}data/study`, { headers: { host } })).status;
  for (const host of [`127.0.0.1:${port}`, "localhost:8000"]) expect(await statusAs(host)).toBe(200);
  for (const host of ["site.example", `localhost.site.example:${port}`, "127.0.0.1.example", "a@localhost"]) {
    expect(await statusAs(host)).toBe(403);
  }
});

test("the server refuses a URL without the secret", async () => {
  const [{ url }, other] = [await serve(), await serve()];
  const { origin, pathname } = new URL(url);
  expect(pathname).toMatch(/^\/[0-9a-f]{32}\/$/);
  for (const start of ["/", "//", new URL(other.url).pathname, `${pathname.slice(0, -2)}/`]) {
    for (const path of ["", "data/study"]) {
      expect(await sendRequest(origin + start + path)).toMatchObject({
        status: 403,
        body: expect.stringMatching(/^Open the/),
      });
    }
  }
});

const withChangedLedger = (change) => (copy) => {
  cpSync(short.out, copy, { recursive: true });
  change(join(copy, "ledger.jsonl"));
};

test.each([
  ["a byte after the seal", withChangedLedger((file) => appendFileSync(file, "x")), true],
  ["no seal", withChangedLedger((file) => writeFileSync(file, readFileSync(file, "utf8").replace(/.*\n$/, ""))), false],
  [
    "a damaged pack",
    async (copy) => {
      await pack(short.out, { out: copy });
      const bytes = readFileSync(copy);
      bytes[bytes.indexOf("runs/run-1/1.jsonl") + 500] ^= 1;
      writeFileSync(copy, bytes);
    },
    true,
  ],
])("with %s the pages warn, and `report --html` has the same exit code as `verify`", async (_name, make, withheld) => {
  const copy = join(scratch(), "copy.zip");
  await make(copy);
  const { url } = await serve(copy);
  expect(describeVerification(JSON.parse((await sendRequest(`${url}data/verification`)).body), true)).toMatchObject({
    sentence: expect.stringMatching(/does not verify|cannot be verified/),
    warns: true,
    withheld,
  });
  const [verified, written] = await Promise.all([
    cli(["verify", copy]),
    cli(["report", copy, "--html", join(scratch(), "report.html")]),
  ]);
  expect([written.code, written.code > 0]).toEqual([verified.code, true]);
});

test("the server is read-only and serves only known resources", async () => {
  const before = recordVersion(short.out);
  const { url } = await serve();
  for (const method of ["POST", "PUT", "DELETE", "OPTIONS"])
    expect((await sendRequest(url, { method })).status).toBe(405);
  const unknown = ["ledger.jsonl", "data/file/..%2Fledger.jsonl", "data/%E0%A4", "data/constructor", "data/told"];
  for (const path of [...unknown, "data/attempt/run-1/2", "data/attempt/run-1/x", "data/told/run-1/1/__proto__"]) {
    expect(await sendRequest(url + path), path).toMatchObject({
      status: 404,
      headers: { "content-type": "text/plain; charset=utf-8" },
    });
  }
  const { headers } = await sendRequest(url);
  expect(headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'sha256-.*frame-ancestors 'none'/,
  );
  expect(headers["content-security-policy"]).not.toContain("unsafe");
  expect(JSON.parse((await sendRequest(`${url}data/verification`)).body).verification.ok).toBe(true);
  expect(recordVersion(short.out)).toBe(before);
});

test("a folder and its pack show the same numbers as `report`", async () => {
  const { out } = await pack(short.out, { out: join(scratch(), "record.zip") });
  for (const path of [short.out, out]) {
    const { url } = await serve(path);
    expect(JSON.parse((await sendRequest(`${url}data/outcome`)).body).report).toEqual(await report(short.out));
    expect(JSON.parse((await sendRequest(`${url}data/attempt/run-1/1`)).body).rows).toHaveLength(20);
  }
});

test("a port in use, an invalid port and a wrong path each give a clear error", async () => {
  const { port } = new URL((await serve()).url);
  expect(await cli(["view", short.out, "--port", port])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/is already in use.*--port/),
  });
  await expect(view(short.out, { port: 70000 })).rejects.toThrow("70000 is not a port");
  await expect(view(scratch(), { port: 0 })).rejects.toThrow("is not a record");
});

test("the command prints its address and stops on Ctrl-C, even while a browser is connected", async () => {
  const { child, output, done } = startCli(["view", short.out, "--port", "0", "--json"]);
  onTestFinished(() => child.kill());
  await expect.poll(() => output.stdout, { timeout: 60_000 }).toContain("}");
  const { format, url } = JSON.parse(output.stdout);
  expect([format, (await fetch(url)).status]).toEqual([1, 200]);
  const checking = fetch(`${url}data/verification`).catch(() => null);
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 130, stderr: expect.not.stringContaining("rror") });
  await checking;
});

test("the size of the HTML report grows linearly with the number of steps", async () => {
  const long = await ran({ ending: "none", limits: { turns: 40 } }, chatter);
  const sizeOf = async ({ out }) => (await writeHtmlReport(out, join(scratch(), "new", "report.html"))).bytes;
  const perStep = ((await sizeOf(long)) - (await sizeOf(short))) / 30;
  // Each step is stored three times: as a reply, as told and as a delta. Full bodies would add 100,000 bytes each.
  expect(perStep).toBeGreaterThan(4000);
  expect(perStep).toBeLessThan(15_000);
});

test("the HTML report overwrites only an earlier report, and is never written inside the record", async () => {
  const folder = scratch();
  const file = join(folder, "report.html");
  writeFileSync(file, "mine");
  await expect(writeHtmlReport(short.out, file)).rejects.toThrow("not an earlier report");
  writeFileSync(file, "");
  await writeHtmlReport(short.out, file);
  expect(await writeHtmlReport(short.out, file)).toMatchObject({ file, altered: false });
  expect(readFileSync(file, "utf8")).toMatch(/^<!doctype html>.*connect-src 'none'/s);
  mkdirSync(join(folder, "taken"));
  await expect(writeHtmlReport(short.out, join(folder, "taken"))).rejects.toThrow("not an earlier report");
  await expect(writeHtmlReport(short.out, join(short.out, "report.html"))).rejects.toThrow("inside the record");
  expect(readdirSync(folder)).toEqual(["report.html", "taken"]);
});
