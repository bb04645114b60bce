import fc from "fast-check";
import { expect, test } from "vitest";
import { numberIn } from "../../src/judging/check-output.ts";
import { readJunit } from "../../src/judging/junit.ts";
import { decodePath, encodePath } from "../../src/sandbox/guest/paths.ts";

test.each([
  ["0.5\n", 0.5],
  ["log\r\n-3e2\r\n\n", -300],
  ["10%\r 7 ", 7],
  ["", null],
  ["3\ndone", null],
  ["1,5", null],
  ["0x10", null],
  ["NaN", null],
  ["1e999", null],
])("the number in %j is %j", (output, number) => {
  expect(numberIn(output)).toBe(number);
});

test("a JUnit report gives each test's status, whatever the tests printed", () => {
  const xml = `<?xml version="1.0"?><testsuites><testsuite name="outer"><testsuite name="empty"/>
    <testcase classname="outer" name="a &lt;&#x3e; b > c"><system-out><![CDATA[<failure/>\u001b]]></system-out></testcase>
    <!-- <testcase name="comment"/> -->
    <testsuite name="inner"><testcase name='twin'><error message="x"/></testcase><testcase name="twin" /></testsuite>
    <testcase name="later"><skipped/></testcase><testcase name="off" status="notrun"/></testsuite></testsuites>
    <?xml version="1.0"?><testsuite name="second"><testcase classname="K" name="m"/><testcase name="cut">`;
  expect(Object.fromEntries(readJunit(xml))).toEqual({
    "outer > a <> b > c": "passed",
    "outer > inner > twin": "failed",
    "outer > inner > twin (number 2 of that name)": "passed",
    "outer > later": "skipped",
    "outer > off": "skipped",
    "second > K > m": "passed",
  });
});

test("the bytes of any file name survive as text", () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 3 }),
    fc.constantFrom("é", "\u{10feff}", "\ufeff").map((text) => Buffer.from(text)),
  );
  const survives = (pieces) => {
    const name = Buffer.concat(pieces);
    expect(encodePath(Buffer.from(decodePath(name)).toString())).toEqual(name);
  };
  fc.assert(fc.property(fc.array(piece), survives), { seed: 21, numRuns: 500 });
});
