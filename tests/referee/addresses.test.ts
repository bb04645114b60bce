import { expect, test } from "vitest";
import { endpointOf, refusalByAddress, refusalByName } from "../../src/referee/addresses.ts";

// Pure functions: nothing here is looked up or connected to.
const OPEN = { mode: "open", allow: [] };
const allow = (...entries) => ({ mode: "allow", allow: entries });
const at = (authority) => endpointOf(`http://${authority}`);
const around = { own: ["93.184.216.34"], barred: [{ host: "127.0.0.1", port: 11434 }] };

test.each([
  ...[
    "127.0.0.1",
    "127.9.9.9",
    "0.0.0.0",
    "[::1]",
    "[::]",
    "[::ffff:127.0.0.1]",
    "0x7f.1",
    "2130706433",
    "93.184.216.34",
  ],
  ...[
    "10.0.0.1",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.169.254",
    "100.64.0.1",
    "224.0.0.1",
    "255.255.255.255",
    "198.18.0.1",
  ],
  ...["[fe80::1]", "[fd00::1]", "[::ffff:10.0.0.1]", "[64:ff9b::a00:1]", "[2002:a00:1::]", "[::10.0.0.1]", "[ff02::1]"],
])("an open network refuses %s, but an allow entry admits it", (address) => {
  expect(refusalByAddress(OPEN, at(address), around)).not.toBeNull();
  expect(refusalByName(allow(address), at(address), [])).toBeNull();
  expect(refusalByAddress(allow(address), at(address), around)).toBeNull();
});

test.each(["93.184.216.35", "172.32.0.1", "[2606:2800:220:1::1]"])("an open network admits %s", (address) => {
  expect(refusalByAddress(OPEN, at(address), around)).toBeNull();
});

test("an install may find a mirror on the private network, but not on this machine or at a link-local address", () => {
  const admitted = (address) => refusalByAddress(OPEN, at(`${address}:443`), { ...around, mayBeMirror: true }) === null;
  const addresses = ["10.0.0.1", "127.0.0.1", "93.184.216.34", "169.254.0.1", "[fe80::1]"];
  expect(addresses.map(admitted)).toEqual([true, false, false, false, false]);
});

test("an allow entry admits one host, on one port or on all ports", () => {
  const network = allow("example.org", "example.net:443");
  const admitted = (authority) => refusalByName(network, at(authority), []) === null;
  expect(["example.org:8080", "EXAMPLE.org.", "example.net:443"].map(admitted)).toEqual([true, true, true]);
  expect(["example.net", "www.example.org", "example.org.example.com"].map(admitted)).toEqual([false, false, false]);
  expect(refusalByName({ mode: "offline", allow: [] }, at("example.org"), [])).toBe("offline");
});

test("a model server is refused even when allowed, under any address of its machine", () => {
  const barred = [endpointOf("https://api.example.org/v1")];
  expect(refusalByName(allow("api.example.org"), at("api.example.org:443"), barred)).toContain("model server");
  for (const address of ["127.0.0.1", "[::1]", "0.0.0.0", "93.184.216.34"]) {
    expect(refusalByAddress(allow(address), at(`${address}:11434`), around)).toContain("model server");
  }
});
