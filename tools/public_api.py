#!/usr/bin/env python3
"""Lists what programs may rely on in some crates, a fact a line, from rustdoc's JSON.

usage: public_api.py CRATE.json...

A release's list must stay a subset of every later one. A fact is an item at a path with its
signature, a trait that a type has, or the whole list of a type's members where a program may match
or build it without a wildcard.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# The manual promises nothing of these on the trainer's types.
UNSTABLE_ON_THE_PC = {"Serialize", "Deserialize", "ValueEnum", "Args", "FromArgMatches"}
# Types that have a new name beside their released one.
RELEASED_NAMES = {"tinyvote_format::Packet": "tinyvote_format::Frame"}
COMPILERS_OWN = {"Freeze", "StructuralPartialEq"}


class Crate:
    def __init__(self, file: Path) -> None:
        self.json = json.loads(file.read_text())
        self.root = self.json["index"][str(self.json["root"])]

    def items(self, ids: list[Any]) -> list[Any]:
        """Those that are documented: not hidden, private or another crate's."""
        index = self.json["index"]
        return [index[str(one)] for one in ids if str(one) in index]

    def text(self, value: Any) -> str:
        """A signature. A type goes by its crate and name, since its module may be private."""
        if isinstance(value, list):
            return ", ".join(map(self.text, value))
        if not isinstance(value, dict):
            return str(value)
        if "id" in value and "path" in value:
            path = self.json["paths"].get(str(value["id"]), {"path": [value["path"]]})[
                "path"
            ]
            name = f"{path[0]}::{path[-1]}"
            return RELEASED_NAMES.get(name, name) + self.text(value["args"] or "")
        if "is_c_variadic" in value:
            inputs = [kind for _, kind in value["inputs"]]
            return f"({self.text(inputs)}) -> {self.text(value['output'])}"
        if "args" in value and "constraints" in value:
            return f"<{self.text(value['args'] + value['constraints'])}>"
        parts = {
            key: self.text(part) for key, part in value.items() if part and key != "abi"
        }
        parts = {key: part for key, part in parts.items() if part and key != "has_body"}
        if "slice" in value or "tuple" in value:
            return ("[{}]" if "slice" in value else "({})").format(
                "".join(parts.values())
            )
        if len(value) == 1:
            return "".join(parts.values())
        return (
            "{" + " ".join(f"{key}={part}" for key, part in parts.items()) + "}"
            if parts
            else ""
        )

    def members(
        self, path: str, item: Any, ids: list[Any], hides: bool
    ) -> Iterator[str]:
        members = self.items(ids)
        for member in members:
            yield from self.facts(f"{path}::{member['name']}", member)
        if (
            not hides
            and len(members) == len(ids)
            and "non_exhaustive" not in item["attrs"]
        ):
            yield f"{path} has only: {' '.join(member['name'] for member in members)}"

    def fields(self, path: str, item: Any, kind: Any) -> Iterator[str]:
        body = next(iter(kind.values())) if isinstance(kind, dict) else []
        if isinstance(body, dict):
            yield from self.members(
                path, item, body["fields"], body["has_stripped_fields"]
            )
        else:
            yield from self.members(path, item, body, False)

    def implementations(self, path: str, ids: list[Any]) -> Iterator[str]:
        passed = COMPILERS_OWN | (
            UNSTABLE_ON_THE_PC if self.root["name"] == "tinyvote" else set()
        )
        for block in (item["inner"]["impl"] for item in self.items(ids)):
            if not block["trait"]:
                for item in self.items(block["items"]):
                    yield from self.facts(f"{path}::{item['name']}", item)
            elif block["blanket_impl"] or block["is_negative"]:
                continue
            elif block["trait"]["path"].split("::")[-1] not in passed:
                yield f"{path} is {self.text(block['trait'])}"

    def facts(self, path: str, item: Any) -> Iterator[str]:
        ((kind, inner),) = item["inner"].items()
        if kind == "module":
            for child in self.items(inner["items"]):
                use = child["inner"].get("use")
                name = f"{path}::{use['name'] if use else child['name']}"
                yield name
                for target in self.items([use["id"]]) if use else [child]:
                    yield from self.facts(name, target)
        elif kind == "trait":
            items = self.items(inner["items"])
            for member in items:
                yield from self.facts(f"{path}::{member['name']}", member)
            needed = [
                m["name"]
                for m in items
                if not m["inner"].get("function", {}).get("has_body")
            ]
            yield f"{path} needs: {self.text(inner['bounds'])}; {' '.join(needed)}"
        elif kind in ("struct", "enum", "variant"):
            yield f"{path}: {kind} {self.text(inner.get('generics', ''))}".strip()
            yield from self.implementations(path, inner.get("impls", []))
            if kind == "enum":
                hides = inner["has_stripped_variants"]
                yield from self.members(path, item, inner["variants"], hides)
            else:
                yield from self.fields(path, item, inner["kind"])
        elif kind in ("constant", "assoc_const"):
            yield f"{path}: {self.text(inner['type'])}"
        elif kind != "macro":
            yield f"{path}: {self.text(inner)}"


def main() -> None:
    crates = [Crate(Path(name)) for name in sys.argv[1:]]
    facts = {
        fact for crate in crates for fact in crate.facts(crate.root["name"], crate.root)
    }
    print("\n".join(sorted(facts)))


if __name__ == "__main__":
    main()
