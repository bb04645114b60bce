import { X509Certificate } from "node:crypto";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { Certificate } from "pkijs";
import { beforeAll, expect, test } from "vitest";
import { lock, run, status, verify } from "../../src/index.ts";
import { addToRecord } from "../../src/record/append.ts";
import { rerun } from "../../src/run/rerun.ts";
import { timestamp } from "../../src/share/timestamp.ts";
import { describeCertificate, readToken } from "../../src/verify/timestamp-token.ts";
import { authority } from "../support/authority.ts";
import { cli } from "../support/cli.ts";
import { eventsOf, ran, scratch, study } from "../support/study.ts";
import { site } from "../support/web.ts";

const script = () => ({ end: {} });
const codes = (claims) => claims.map(({ code }) => code);
const OTHER = "ab".repeat(32);

let tsa;
let base;
beforeAll(async () => {
  tsa = authority();
  base = await ran({ repeats: 2 }, script, { maxRuns: 1 });
});

function copy() {
  const out = join(scratch(), "record");
  cpSync(base.out, out, { recursive: true });
  return out;
}

async function withToken(token, entry = {}) {
  const out = copy();
  await addToRecord(out, async (_record, writer) => {
    writer.note({ type: "timestamp", of: "lock", digest: base.fingerprint, token: writer.writeBlob(token), ...entry });
  });
  return out;
}

test.each(["rsa", "ec"])("an %s authority stamps the lock before any run, and then the seal", async (kind) => {
  const own = authority(kind);
  const { url, hits } = await own.serve();
  const { file, out } = study();
  const { fingerprint } = await lock(file);
  const first = await timestamp(file, { authority: url });
  expect(first).toMatchObject({ of: "lock", digest: fingerprint, signer: `CN=${kind}-signer`, written: true });
  expect(Math.abs(Date.parse(first.time) - Date.now())).toBeLessThan(600_000);
  expect(await timestamp(file, { authority: url })).toEqual({ ...first, written: false });
  expect(hits.map(({ headers }) => headers["content-type"])).toEqual(["application/timestamp-query"]);

  const { seal } = await run(file, { out, script });
  expect((await run(file, { out, script })).seal).toBe(seal);
  const types = eventsOf(out, "", 0, "ledger.jsonl").map(({ type }) => type);
  expect(types).toEqual(["record", "timestamp", "begin", "start", "close", "seal"]);
  const second = await timestamp(out, { authority: url });
  expect(second).toMatchObject({ of: "seal", digest: seal, seal: (await status(out)).seal });

  const untrusted = await verify(out);
  expect(untrusted).toMatchObject({ ok: true, timestamps: [{ trusted: false }, { trusted: false }] });
  expect(codes(untrusted.proved)).not.toContain("lock-time");
  expect(untrusted.notProved.find(({ code }) => code === "lock-time").message).toContain(
    `"CN=${kind}-signer", is not yet trusted`,
  );
  const trusted = await verify(out, { ca: own.root });
  expect(trusted.timestamps).toMatchObject([
    { of: "lock", time: first.time, trusted: true, attempts: 0 },
    { of: "seal", time: second.time, trusted: true, attempts: 1 },
  ]);
  expect(codes(trusted.proved)).toEqual(expect.arrayContaining(["lock-time", "seal-time"]));
  for (const { digest, token } of trusted.timestamps) {
    const said = own.openssl(`ts -verify -digest ${digest} -token_in -in ${join(out, token)} -CAfile root.pem`);
    expect(String(said)).toContain("Verification: OK");
  }
  expect((await verify(out, { ca: tsa.root })).findings).toMatchObject([
    { code: "timestamp", message: expect.stringContaining("does not chain to any certificate") },
    { code: "timestamp" },
  ]);

  const again = join(scratch(), "again");
  await rerun(out, { out: again, script });
  expect((await verify(again, { ca: own.root })).timestamps).toMatchObject([{ of: "lock", time: first.time }]);
});

test("a failing authority leaves the record unchanged", async () => {
  const out = copy();
  const { seal } = await status(out);
  const answers = [
    [(query) => tsa.reply(query, " -section picky"), /refused \(Message digest algorithm is not supported/],
    [() => "<html>Hello</html>", /did not answer as an RFC 3161 service/],
    [() => "", /did not answer as an RFC 3161 service/],
    [(query) => tsa.reply(query).subarray(0, 500), /did not answer as an RFC 3161 service/],
    [() => Buffer.alloc(5_000_000), /too large to be a token/],
    [() => tsa.reply(tsa.query(seal)), /wrong nonce/],
    [() => tsa.reply(tsa.query(seal, " -cert -no_nonce")), /wrong nonce/],
    [() => tsa.reply(tsa.query(OTHER)), /for another digest/],
    [() => tsa.reply(tsa.query(seal, "")), /does not contain its signer's certificate/],
  ];
  for (const [answer, message] of answers) {
    const { url } = await site(({ body }, response) => response.end(answer(body)));
    await expect(timestamp(out, { authority: url })).rejects.toThrow(message);
  }
  const moved = await site((_hit, response) => response.writeHead(307, { location: "/other" }).end());
  await expect(timestamp(out, { authority: moved.url })).rejects.toThrow(/HTTP status 307/);
  expect(moved.hits).toHaveLength(1);
  moved.close();
  await expect(timestamp(out, { authority: moved.url })).rejects.toThrow(/gave no answer/);
  await expect(timestamp(out, { authority: "tsa" })).rejects.toThrow(/http or https URL/);
  expect(await verify(out)).toMatchObject({ ok: true, seal, timestamps: [] });
});

test("verify detects each kind of invalid token", async () => {
  tsa.certify("server", "web", "middle");
  tsa.certify("below", "stamping", "server");
  const good = tsa.token(base.fingerprint);
  const flipped = Buffer.from(good);
  flipped[flipped.length - 5] ^= 1;
  const backdate = (content) => Buffer.from(content.toString("latin1").replace(/20\d\d(\d{10}Z)/, "2004$1"), "latin1");
  const cases = [
    [tsa.token(OTHER), {}, /is for another digest/],
    [tsa.token(OTHER), { digest: OTHER }, /is not the fingerprint/],
    [tsa.token(OTHER), { of: "seal", digest: OTHER }, /is not an earlier seal/],
    [Buffer.from("garbage"), {}, /is not an RFC 3161 token/],
    [flipped, {}, /has an invalid signature/],
    [tsa.signAgain(good, "server", ["middle"]), {}, /not for timeStamping/],
    [tsa.signAgain(good, "below", ["server", "middle"]), {}, /does not chain to any certificate/],
    [tsa.signAgain(good, "signer", ["middle"], backdate), {}, /outside the validity period of the certificate/],
  ];
  for (const [token, entry, message] of cases) {
    const { findings, proved, notProved } = await verify(await withToken(token, entry), { ca: tsa.root });
    expect(findings).toEqual([{ code: "timestamp", message: expect.stringMatching(message) }]);
    expect([proved, codes(notProved)]).toEqual([[], ["nothing"]]);
  }
});

test.each(["/C=DE/O=Zeit,GmbH/OU=#1/CN=Büro<2>/emailAddress=a@b.invalid", "/DC=org/serialNumber=7/description=a;b"])(
  "a signer with the subject %s is named as OpenSSL names it",
  (subject) => {
    tsa.openssl(`req -x509 -config openssl.cnf -utf8 -key signer.key -subj ${subject} -outform DER -out named.der`);
    const bytes = readFileSync(join(tsa.folder, "named.der"));
    const expected = new X509Certificate(bytes).subject.replaceAll("\n", ", ");
    expect(describeCertificate(Certificate.fromBER(new Uint8Array(bytes)))).toBe(expected);
  },
);

test("changing any byte of a token neither changes its time nor makes the reader throw", async () => {
  const good = tsa.token(OTHER);
  const { token: original } = await readToken(good, OTHER);
  const change = fc.asyncProperty(fc.nat(good.length - 1), fc.integer({ min: 1, max: 255 }), async (at, bits) => {
    const bytes = Buffer.from(good);
    bytes[at] ^= bits;
    const { token, fault } = await readToken(bytes, OTHER);
    expect(token ? token.time : typeof fault).toEqual(token ? original.time : "string");
  });
  await fc.assert(change, { seed: 1, numRuns: 60 });
});

test("verify does not claim that a lock came first if it was stamped after the runs started", async () => {
  const { notProved, timestamps } = await verify(await withToken(tsa.token(base.fingerprint)), { ca: tsa.root });
  expect(timestamps).toMatchObject([{ trusted: true, attempts: 1 }]);
  expect(notProved).toContainEqual({ code: "lock-time", message: expect.stringContaining("after 1 attempt had") });
});

test("run refuses a damaged token before it creates a record, and a replaced lock has no token", async () => {
  const { url } = await tsa.serve();
  const { file, out } = study();
  await expect(timestamp(file, { authority: url })).rejects.toThrow(/is not locked/);
  await lock(file);
  const { token } = await timestamp(file, { authority: url });
  writeFileSync(token, "spoilt");
  await expect(run(file, { out, script })).rejects.toThrow(/is not an RFC 3161 token. Restore it/);
  expect(existsSync(out)).toBe(false);
  writeFileSync(file, `${readFileSync(file)}seed: 2\n`);
  await lock(file, { replace: true });
  await run(file, { out, script });
  expect(await verify(out)).toMatchObject({ ok: true, timestamps: [] });
});

test("verify's list of what is proved depends on the record and the options", async () => {
  const bare = await verify(base.out);
  expect(codes(bare.proved)).toEqual(["intact", "told", "runs"]);
  expect(codes(bare.notProved)).toEqual([
    "models",
    "runs",
    "fingerprint",
    "seal",
    "lock-time",
    "seal-time",
    "private-runs",
    "forgery",
  ]);
  const held = await verify(base.out, { fingerprint: base.fingerprint, seal: bare.seal });
  expect(codes(held.proved)).toEqual(["intact", "told", "runs", "fingerprint", "seal"]);
  expect(codes(held.notProved)).not.toContain("seal");
});

test("timestamp has no default authority, and verify accepts root certificates as PEM bundles or DER", async () => {
  const out = copy();
  expect(await cli(["timestamp", out])).toMatchObject({ code: 2, stderr: expect.stringContaining("--authority") });
  const { url } = await tsa.serve();
  expect((await cli(["timestamp", out, "--authority", url])).stdout).toContain("Stamped the seal.");
  const bundle = join(tsa.folder, "bundle.pem");
  const text = `\ufeff# roots\n${readFileSync(authority().root)}${readFileSync(tsa.root)}`;
  writeFileSync(bundle, text.replaceAll("\n", "\r\n"));
  const { code, stdout } = await cli(["verify", out, "--ca", bundle]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Proved\n.*according to "CN=ec-signer".*Not proved\n/s);
  tsa.openssl("x509 -in root.pem -outform DER -out root.der");
  expect((await verify(out, { ca: join(tsa.folder, "root.der") })).ok).toBe(true);
  await expect(verify(out, { ca: base.file })).rejects.toThrow(/Cannot read certificates/);
});
