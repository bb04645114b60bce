"""A second verifier, which follows docs/format/record.md and shares no code with PInspect.

It makes the checks that need no replay, and prints the codes that it finds in each folder, one JSON list a line.
"""
import base64
import hashlib
import json
import os
import re
import sys
from decimal import Decimal
from pathlib import Path

LOCK, LEDGER = "experiment.lock.json", "ledger.jsonl"
README_SHA256 = "cdb1a54219b04942491ccb8f56ef935b04e6835d3fa6dd40c9b41e40d046fefc"
NO_EVIDENCE = re.compile(
    r"\.writer(-[0-9a-f]{16})?|\.partial(-\d+)?|\.git(/.*|attributes|ignore)?"
    r"|(.*/)?(\.DS_Store|Thumbs\.db|[dD]esktop\.ini|\._[^/]*)"
)
ENTRIES = set("record begin start close answer look torn amend labels timestamp seal".split())
SHARED = set("turn request retry wait reply rest connect disconnect handover relay workspace stop end check".split())
EVENTS = {1: SHARED | {"end-tool"}, 2: SHARED | set("setup given tool-result tool-refused difference fork".split())}
EVENTS[3] = EVENTS[2] | {"votes"}


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def canonical(value: object) -> str:
    """RFC 8785."""
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, float):
        if value == 0 or 1e-6 <= abs(value) < 1e21:
            return format(Decimal(repr(value)).normalize(), "f")
        return re.sub(r"e([+-])0", r"e\1", repr(value))
    return json.dumps(value, ensure_ascii=False)


def blobs_in(value: object) -> set:
    """Returns the hash of every `file` entry, at any depth."""
    if isinstance(value, dict) and value.get("type") == "file" and "sha256" in value:
        return {value["sha256"]}
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return set().union(*map(blobs_in, inner))


def has_ended(stops: list, retry: dict) -> bool:
    if stops[-1]["end"] not in ("error", "interrupted") or stops[-1].get("final"):
        return True
    errors = sum(stop["end"] == "error" and not stop.get("setup") for stop in stops)
    return errors >= retry["attempts"] or len(stops) - errors > retry["interruptions"]


class Verifier:
    def __init__(self, folder: Path):
        self.found, self.needed, self.files = set(), set(), {}
        for parent, folders, names in os.walk(folder):
            for path in (Path(parent, name) for name in folders + names):
                name = path.relative_to(folder).as_posix()
                if (path.is_symlink() or not path.is_dir()) and not NO_EVIDENCE.fullmatch(name):
                    self.files[name] = path.read_bytes() if path.is_file() and not path.is_symlink() else None

    def need(self, holds: object, code: str) -> bool:
        if not holds:
            self.found.add(code)
        return bool(holds)

    def chain(self, data: bytes, previous: str, types: set, code: str) -> tuple:
        """Gives (hash, event, the torn lines before it) for each line, and what follows the last whole line."""
        *lines, rest = data.split(b"\n")
        links, torn = [], b""
        for line in lines:
            if line.endswith(b" [torn]"):
                torn += line + b"\n"
                continue
            head = b'{"hash":"%s","event":' % sha256(previous.encode() + line[83:-1]).encode()
            self.need(line[:83] == head and line.endswith(b"}"), code)
            previous = line[9:73].decode("latin1")
            event = json.loads(line[83:-1])
            if self.need(event["type"] in types, code):
                links.append((previous, event, torn))
            torn = b""
        return links, torn + rest

    def lock(self, path: str, fingerprint: str) -> dict:
        data = self.files[path]
        lock = json.loads(data)
        self.need(sha256(data) == fingerprint and data == canonical(lock).encode(), "lock")
        self.need(lock.pop("digest") == sha256(canonical(lock).encode()), "lock")
        for listing in lock.get("listings", []):
            for *keys, last in listing["at"]:
                holder = lock
                for key in keys:
                    holder = holder[key]
                self.need(holder[last] == listing["entries"][:1], "lock")
                holder[last] = listing["entries"]
        self.needed |= blobs_in(lock["resolved"])
        return lock

    def verify(self) -> list:
        links, tail = self.chain(self.files[LEDGER], "0" * 64, ENTRIES, "ledger")
        lock = self.lock(LOCK, links[0][1]["fingerprint"])
        logs = self.ledger(links, lock)
        self.need(not tail, "torn")
        self.runs(logs, lock["resolved"])
        for path, log in logs.items():
            self.log(path, log)
        blobs = sorted(path for path in self.files if path.startswith("blobs/"))
        for path in blobs:
            self.need(self.files[path] is not None and path == f"blobs/{sha256(self.files[path])}", "blob")
        self.need({f"blobs/{name}" for name in self.needed} <= set(blobs), "blob")
        if self.need(links[-1][1]["type"] == "seal" and not tail, "open"):
            self.need(links[-1][1]["blobs"] == sha256("".join(f"{path}\n" for path in blobs).encode()), "blob")
        readme = ["README.md"] if sha256(self.files.get("README.md") or b"") == README_SHA256 else []
        self.need(set(self.files) <= {LOCK, LEDGER, *readme, *blobs, *logs}, "extra-file")
        return sorted(self.found)

    def ledger(self, links: list, lock: dict) -> dict:
        logs, grades, formats, parent = {}, 0, [lock["format"]], links[0][1]["fingerprint"]
        planned = [run["id"] for run in lock["resolved"]["runs"]]
        for at, (line, entry, torn) in enumerate(links):
            kind = entry["type"]
            self.need(entry["sha256"] == sha256(torn) if kind == "torn" else not torn, "ledger")
            self.need((kind == "record") == (at == 0), "ledger")
            if kind in ("record", "start"):
                formats.append(entry.get("format", 1))
            if kind == "start":
                work = entry["work"]
                grades += work["kind"] != "attempt"
                path = f"runs/{work['run']}/{work['attempt']}" if work["kind"] == "attempt" else f"grades/{grades}"
                if self.need(entry["log"] == f"{path}.jsonl" and entry["log"] not in logs, "ledger"):
                    logs[entry["log"]] = {"work": work, "seed": line, "format": formats[-1], "started": at}
                    logs[entry["log"]]["planned"] = work["run"] in planned
            elif kind == "close":
                if self.need(entry["log"] in logs and "close" not in logs[entry["log"]], "ledger"):
                    logs[entry["log"]].update(close=entry, closed=at)
            elif kind == "seal":
                self.need(all("close" in log for log in logs.values()), "ledger")
            elif kind == "amend":
                amended = self.lock(f"blobs/{entry['lock']}", entry["lock"])
                seal = links[at - 1][0] if links[at - 1][1]["type"] == "seal" else None
                self.need([amended["amends"][key] for key in ("parent", "seal")] == [parent, seal], "amendment")
                runs = [run["id"] for run in amended["resolved"]["runs"]]
                self.need(runs[: len(planned)] == planned, "amendment")
                planned = runs
                formats.append(amended["format"])
                parent = entry["lock"]
            elif kind in ("labels", "timestamp"):
                self.needed.add(entry["blob" if kind == "labels" else "token"])
        self.need(formats == sorted(formats), "ledger")
        return logs

    def runs(self, logs: dict, design: dict) -> None:
        attempts = {}
        for log in logs.values():
            work = log["work"]
            if not self.need(log["planned"], "run") or work["kind"] != "attempt":
                continue
            earlier = attempts.setdefault(work["run"], [])
            self.need(work["attempt"] == len(earlier) + 1, "run")
            if earlier and self.need(all(one.get("closed", log["started"]) < log["started"] for one in earlier), "run"):
                self.need(not has_ended([one["close"]["stop"] for one in earlier], design["retry"]), "run")
            earlier.append(log)

    def log(self, path: str, log: dict) -> None:
        data, close = self.files.get(path), log.get("close")
        if data is None:
            self.need(not close, "log")
            return
        links, tail = self.chain(data, log["seed"], EVENTS[log["format"]], "log")
        self.need(not any(torn for _, _, torn in links), "log")
        events = [event for _, event, _ in links]
        self.requests(events)
        for event in events:
            self.needed |= blobs_in(event)
            for part in (part for listing in event.get("packed", {}).values() for part in listing["parts"]):
                self.needed |= {part} | blobs_in(json.loads(self.files.get(f"blobs/{part}") or "[]"))
        if not close:
            self.need(not tail, "torn")
            return
        self.need([sha256(data), len(data), len(tail)] == [close["sha256"], close["bytes"], close["torn"] or 0], "log")
        if log["work"]["kind"] == "attempt":
            end = events[-1]["end"] if events and events[-1]["type"] == "end" else "interrupted"
            self.need(close["stop"]["end"] == end, "course")

    def requests(self, events: list) -> None:
        bodies = {}
        for event in (event for event in events if event["type"] == "request"):
            base, body = bodies.get((event["participant"], event["base"]), b""), b""
            for part in event["body"]:
                if isinstance(part, list):
                    body += base[part[0] : part[0] + part[1]]
                else:
                    body += part.encode() if isinstance(part, str) else base64.b64decode(part["base64"])
            bodies[event["participant"], event["call"]] = body
            self.need(sha256(body) == event["sha256"], "request")


for argument in sys.argv[1:]:
    print(json.dumps(Verifier(Path(argument)).verify()))
