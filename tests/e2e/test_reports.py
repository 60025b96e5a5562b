"""Reports for code review: SARIF, the Markdown note, and races that a comment allows.

With SARIF_SCHEMA naming a copy of OASIS's sarif-schema-2.1.0.json, and the jsonschema command
installed, the SARIF is validated against that too.
"""

import base64
import json
import os
from typing import Any
from urllib.parse import unquote

from tests.e2e.harness import CASES, LOGS, RACES, SUCCESS, TROUBLE, UnraceTest, Word

CPU = ("--device", "cpu")
Json = dict[str, Any]


def apply_replacements(text: bytes, replacements: list[Json]) -> bytes:
    """As a SARIF viewer would; every region is of whole lines, or of bytes."""
    starts = [0, 0] + [at + 1 for at, byte in enumerate(text) if byte == ord("\n")]
    for replacement in reversed(replacements):
        region, content = replacement["deletedRegion"], replacement["insertedContent"]
        if "text" in content:
            start, end = starts[region["startLine"]], starts[region["endLine"]]
            inserted = content["text"].encode()
        else:
            start, end = region["byteOffset"], region["byteOffset"] + region["byteLength"]
            inserted = base64.b64decode(content["binary"])
        text = text[:start] + inserted + text[end:]
    return text


class Sarif(UnraceTest):
    def sarif(self, *words: Word, status: int = RACES) -> Json:
        text = self.unrace("check", "--format", "sarif", *words, status=status).stdout
        if "SARIF_SCHEMA" in os.environ:
            self.command("jsonschema", os.environ["SARIF_SCHEMA"], stdin=text)
        report = json.loads(text)
        self.assertEqual(report["version"], "2.1.0")
        (only_run,) = report["runs"]
        return dict(only_run)

    def test_results_have_both_locations_and_the_fix_that_fix_writes(self) -> None:
        original = (CASES / "tiled_matmul.cu").read_bytes()
        fingerprints = []
        for name, text in ("a b#.cu", original), ("latin.cu", b"// caf\xe9\n" + original):
            source = self.write(name, text)
            run = self.sarif(*CPU, name)
            first, second = run["results"]
            fingerprints.append([result["partialFingerprints"] for result in (first, second)])
            rule = run["tool"]["driver"]["rules"][first["ruleIndex"]]
            self.assertEqual((rule["id"], first["level"]), (first["ruleId"], "error"))
            for location in first["relatedLocations"]:
                region = location["physicalLocation"]["region"]
                line = text.splitlines()[region["startLine"] - 1]
                marked = line[region["startColumn"] - 1 : region["endColumn"] - 1]
                self.assertRegex(marked, rb"\Aa_tile\[.*\]\Z")
            verbs = {side["message"]["text"].split()[0] for side in first["relatedLocations"]}
            self.assertEqual(verbs, {"read", "written"})
            self.assertIn("repairs it too", second["message"]["text"])
            (change,) = first["fixes"][0]["artifactChanges"]
            self.assertEqual(unquote(change["artifactLocation"]["uri"]), name)
            self.unrace("fix", *CPU, "--write", name)
            self.assertEqual(apply_replacements(text, change["replacements"]), source.read_bytes())
        self.assertEqual(fingerprints[0], fingerprints[1])
        self.assertNotEqual(*fingerprints[0])

    def test_no_verdict_is_an_unsuccessful_run(self) -> None:
        log = LOGS / "tiled_matmul.crashed.txt"
        run = self.sarif("--log", log, CASES / "tiled_matmul.cu", status=TROUBLE)
        (invocation,) = run["invocations"]
        self.assertFalse(invocation["executionSuccessful"])
        self.assertEqual(invocation["toolExecutionNotifications"][0]["level"], "error")

    def test_an_allowed_race_is_listed_and_left_alone(self) -> None:
        text = (CASES / "block_sample.cu").read_text()
        text = text.replace("int pick;", "int pick; // unrace: allow pick any one will do")
        words = ("--log", LOGS / "block_sample.txt", self.write("block_sample.cu", text))
        (result,) = self.sarif(*words, status=SUCCESS)["results"]
        self.assertEqual(result["suppressions"][0]["justification"], "any one will do")
        (finding,) = self.findings(*words, status=SUCCESS)
        self.assertEqual((finding["allowed"], finding["counts"]), ("any one will do", False))
        said = self.unrace("check", *words).stdout
        self.assertIn("note: allowed data race on `pick`", said)
        self.assertIn("no races, 1 allowed", said)
        self.assertEqual(self.unrace("fix", *words, "-o", "-").stdout, text)


class Note(UnraceTest):
    def test_it_tells_the_whole_story_and_keeps_the_users_text_as_text(self) -> None:
        text = (CASES / "block_sample.cu").read_text()
        text = text.replace("int pick;", "int pick; // ```").replace('"PASS"', '"<b>|@all"')
        self.write("<i>_sample_.cu", text)
        words = ("--assert", "pick != -12345", "--report", "note.md", "<i>_sample_.cu")
        diff = self.unrace("fix", *CPU, *words).stdout
        note = (self.scratch / "note.md").read_text()
        self.assertTrue(note.startswith("## Data races in \\<i\\>\\_sample\\_.cu\n"), note)
        for part in "**Why:** ", "**Requirement:** `assert(pick != -12345)`", "**Repair:** ":
            self.assertIn(part, note)
        self.assertIn(f"\n````diff\n{diff}````\n", note)
        self.assertRegex(note, r"\n\| races \| 1")
        self.assertNotIn("<b>|@all", note)
