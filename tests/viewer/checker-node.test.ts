// The pack checker's replacements for Node's modules must behave as Node's own do.
import * as nodeBuffer from "node:buffer";
import * as nodeCrypto from "node:crypto";
import { readFileSync } from "node:fs";
import * as nodePath from "node:path";
import * as nodeUtil from "node:util";
import * as nodeZlib from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package.ts";
import * as buffer from "../../src/viewer/app/checker/node/buffer.ts";
import * as crypto from "../../src/viewer/app/checker/node/crypto.ts";
import * as path from "../../src/viewer/app/checker/node/path.ts";
import * as util from "../../src/viewer/app/checker/node/util.ts";
import * as zlib from "../../src/viewer/app/checker/node/zlib.ts";

const RUNS = { seed: 1, numRuns: 500 };
const joined = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 9 }).map((all) => all.join(""));
const text = joined("a", "b", "\n", "é", "😀", "\ud800", "\ufeff", "\0");
const bytes = fc.oneof(
  fc.uint8Array(),
  text.map((one) => new Uint8Array(Buffer.from(one))),
  fc
    .array(fc.constantFrom(0x61, 0x80, 0xbf, 0xc2, 0xe0, 0xed, 0xa0, 0xf0, 0xf4, 0x90))
    .map((all) => Uint8Array.from(all)),
);
const offset = fc.integer({ min: -12, max: 12 });

/** `use` gets Node's module and then the replacement, with the same random values. */
function expectSame(modules, arbitraries, use) {
  const property = fc.property(...arbitraries, (...values) => {
    const [expected, actual] = modules.map((module) => use(module, ...values));
    expect(actual).toEqual(expected);
  });
  fc.assert(property, RUNS);
}

test("buffers convert text as Node does, even if it is malformed", () => {
  expectSame([nodeBuffer, buffer], [bytes, offset, offset], ({ Buffer, isUtf8 }, content, start, end) => {
    const one = Buffer.from(content);
    const texts = ["utf8", "latin1", "hex", "base64"].flatMap((as) => [one.toString(as), one.toString(as, start, end)]);
    return [isUtf8(content), `${one}`, JSON.stringify(one), ...texts];
  });
  const encoded = joined("a", "0", "F", "z", "-", "_", "+", "/", "=", " ", "\n", "!");
  expectSame([nodeBuffer, buffer], [text, encoded], ({ Buffer }, plain, digits) => {
    const made = [
      Buffer.from(plain),
      Buffer.from(plain, "latin1"),
      Buffer.from(digits, "hex"),
      Buffer.from(digits, "base64"),
    ];
    return [Buffer.byteLength(plain), ...made.map((one) => [...one])];
  });
});

test("buffers search, compare and join as Node does", () => {
  const sought = fc.constantFrom("a", "\n", "ab", "é", 0x0a);
  expectSame([nodeBuffer, buffer], [text, sought, offset], ({ Buffer }, content, value, from) => {
    const one = Buffer.from(content);
    return [one.indexOf(value, from), one.lastIndexOf(value, from), one.lastIndexOf(value), one.includes(value)];
  });
  expectSame([nodeBuffer, buffer], [text, text, fc.nat(6)], ({ Buffer }, first, second, at) => {
    const [a, b] = [Buffer.from(`${first}12345678`), Buffer.from(`${second}12345678`)];
    const part = a.subarray(a.length - 8);
    return [
      [a.equals(b), a.compare(b), a.compare(b, at, b.length, at), a.compare(b, 0, at, 0, at)],
      [part.readUInt16LE(at), part.readUInt32LE(1), part.readBigUInt64LE(0), a.slice(at).toString()],
      [Buffer.concat([a, b]).toString(), [...Buffer.concat([a, b], at * 9)]],
    ];
  });
});

test("hashes, checksums and inflation agree with Node's", () => {
  expectSame([nodeCrypto, crypto], [text, bytes], ({ hash, createHash }, plain, content) => {
    return [hash("sha256", plain), createHash("sha1").update(plain).update(content).digest("hex")];
  });
  expectSame([nodeZlib, zlib], [bytes, fc.nat(2 ** 31)], ({ crc32, inflateRawSync }, content, previous) => {
    const packed = nodeZlib.deflateRawSync(Buffer.concat([content, Buffer.from("12")]));
    expect(() => inflateRawSync(packed, { maxOutputLength: content.length + 1 })).toThrow();
    const inflated = inflateRawSync(packed, { maxOutputLength: content.length + 3 });
    return [crc32(inflated, previous), [...inflated]];
  });
});

test("paths agree with Node's", () => {
  const name = joined("/", "/", ".", "..", "a", "b.c", "\\");
  expectSame([nodePath, path], [name, name], ({ posix }, a, b) => {
    return [
      posix.normalize(a),
      posix.join(a, b),
      posix.basename(a),
      posix.dirname(a),
      posix.extname(a),
      posix.parse(`folder/${a}`).name,
    ];
  });
});

test("equality of JSON values agrees with Node's", () => {
  const value = fc.oneof(fc.json(), fc.constantFrom("[]", "{}", '{"0":1}', "[1]", '{"a":1,"b":2}', '{"b":2,"a":1}'));
  expectSame([nodeUtil, util], [value, value], ({ isDeepStrictEqual }, a, b) => {
    return [a, b].map((other) => isDeepStrictEqual(JSON.parse(a), JSON.parse(other)));
  });
});

test("the checker needs no further part of Node", () => {
  const code = nodeZlib.gunzipSync(readFileSync(packagePath("dist/viewer/checker.js.gz"))).toString();
  // These serve only `--ca`, scripted replies and records in folders. If the list grows, add the function to checker/node/.
  expect(code.match(/(?<=")node:[^"]+/g).sort()).toEqual([
    "node:crypto.X509Certificate",
    "node:crypto.randomUUID",
    "node:fs.readFileSync",
    "node:fs.readdirSync",
    "node:os.hostname",
    "node:path.resolve",
  ]);
});
