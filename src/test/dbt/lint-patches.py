"""Counts the patches that add a breach of sqlfluff's layout and capitalisation rules.

usage: python lint-patches.py PATCHES.json PROJECT DIALECT [COUNT SEED]
PATCHES.json comes from ./benchmark DbtPatch. A draw takes the kinds of rewrite in turn.

A project need have no .sqlfluff: each file is judged by the settings that it breaks least as it
stands: its indentation, the side of its commas, and whether an AND is deeper than its ON and a
Jinja block's lines than its tags. A patch adds a breach if the file then breaks some rule more often.
A file is "mixed" if more than a quarter of its lines break the rule on indentation even so. A new
line there cannot match both its neighbours and the linter, so those files are counted apart.
"""
import collections, functools, itertools, json, random, re, subprocess, sys, tempfile
from pathlib import Path

from sqlfluff.core import FluffConfig, Linter

RULES = ("L001,L002,L003,L004,L005,L006,L007,L008,L009,L010,L014,L015,L016,L017,L018,L019,"
         "L022,L023,L024,L030,L036,L039,L040,L041,L048,L050,L063,L065,L071")
DEFAULTS = {"tab": 4, "commas": "trailing", "on": True, "blocks": True}
OTHERS = {"tab": 2, "commas": "leading", "on": False, "blocks": False}
PACKAGES = ("dbt", "dbt_utils", "fivetran_utils", "ga4", "zendesk", "the_tuva_project")
patches_file, project, dialect, *draw = sys.argv[1:]


class Macros:
    """Stands in for a package, so that SQL around its macros still parses."""

    SQL = {"partition_by": "", "fill_pass_through": "", "type_": "numeric", "group_by": "group by 1",
           "generate_series": "select 1", "date_spine": "select 1", "": "macro"}

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *args, **options: next(sql for start, sql in self.SQL.items() if name.startswith(start))


def breaches(sql, settings):
    config = FluffConfig(
        configs={
            "rules": {"tab_space_size": settings["tab"]},
            "indentation": {"indented_on_contents": settings["on"], "template_blocks_indent": settings["blocks"]},
            "layout": {"type": {"comma": {"line_position": settings["commas"]}}},
            "templater": {"jinja": {"context": {name: Macros() for name in PACKAGES}}},
        },
        overrides={"dialect": dialect, "rules": RULES, "ignore": "templating", "large_file_skip_byte_limit": 0})
    # sqlfluff lacks dbt's own filters, and would then read the whole template as SQL.
    return Linter(config=config).lint_string(re.sub(r"\| *as_bool\b", "", sql)).get_violations()


@functools.cache
def fitted(sql):
    settings, least = DEFAULTS, breaches(sql, DEFAULTS)
    for name, value in OTHERS.items():
        found = breaches(sql, {**settings, name: value})
        if len(found) < len(least):
            settings, least = {**settings, name: value}, found
    return settings, collections.Counter(each.rule_code() for each in least)


def applied(patch):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, patch["file"])
        copy.parent.mkdir(parents=True)
        copy.write_bytes(Path(project, patch["file"]).read_bytes())
        subprocess.run(["git", "apply"], input=patch["patch"].encode(), cwd=folder, capture_output=True, check=True)
        return copy.read_text()


patches = list({each["patch"]: each for each in json.loads(Path(patches_file).read_text())}.values())
if draw:
    random.Random(int(draw[1])).shuffle(patches)
    turns = collections.defaultdict(itertools.count)
    patches.sort(key=lambda patch: next(turns[patch["id"]]))
outcomes = collections.Counter()
for patch in patches:
    if draw and outcomes["clean"] + outcomes["breach"] == int(draw[0]):
        break
    before, after = Path(project, patch["file"]).read_text(), applied(patch)
    try:
        settings, old = fitted(before)
        found = breaches(after, settings)
    except IndexError:
        outcomes["sqlfluff fails on the file"] += 1
        continue
    added = collections.Counter(each.rule_code() for each in found) - old
    mixed = 4 * old["L003"] > sum(1 for line in before.splitlines() if line.strip())
    outcomes[("mixed, " if mixed else "") + ("breach" if added else "clean")] += 1
    print("#####", patch["id"], settings, "adds", dict(added), "(mixed)" * mixed, "(partly unparsed)" * bool(old["PRS"]))
    print(patch["patch"])
    for each in found:
        line = after.split("\n")[each.line_no - 1]
        if each.rule_code() in added and re.search(r"(?m)^\+" + re.escape(line) + "$", patch["patch"]):
            print("  !", each.rule_code(), each.desc()[:70], "|", line)
print(dict(outcomes))
