"""Checks that a request which an SDK's type accepts is still accepted once it is fitted.

Usage: check.py SNUGFIT [FORMAT...] < requests

Each input line is {"format": ..., "request": ...}. The formats default to all six.
"""

import copy
import json
import subprocess
import sys
from typing import Any

from sdk_types import Body, fault, validators

SHARES_OF_SIZE = (0.9, 0.6, 0.3, 0.1)


def run(command: list[str], bodies: list[Body]) -> list[Any]:
    lines = "".join(json.dumps(body) + "\n" for body in bodies)
    done = subprocess.run([*command, "--jsonl"], input=lines.encode(), capture_output=True, check=False)
    # Status 1 only says that some requests cannot fit.
    if done.returncode not in (0, 1):
        sys.exit(done.stderr.decode()[-2000:])
    return [json.loads(line) for line in done.stdout.splitlines()]


def fit_tightly(snugfit: str, format_name: str, bodies: list[Body]) -> list[Body]:
    counts = run([snugfit, "count", "--json", "--format", format_name], bodies)
    requests = [
        {**body, "snugfit": {"budget": max(1, int(count["at_most"] * share)), "cut_user_input": True}}
        for body, count in zip(bodies, counts, strict=True)
        for share in SHARES_OF_SIZE
    ]
    return run([snugfit, "fit", "--format", format_name], requests)


def spoiled(body: Body) -> Body:
    """The body with a number for a user's part, which only a check that goes deep will see."""
    body = copy.deepcopy(body)
    field = next(name for name in ("messages", "contents", "input") if name in body)
    body[field] = [{"role": "user", "parts" if field == "contents" else "content": [7]}]
    return body


def check(snugfit: str, format_name: str, bodies: list[Body]) -> bool:
    valid = [body for body in bodies if fault(format_name, body) is None]
    fitted = fit_tightly(snugfit, format_name, valid)
    faults = [why for body in fitted if (why := fault(format_name, body))]
    if not fitted or len(valid) < len(bodies) / 2:
        faults.append("too few requests were valid and could be fitted")
    elif fault(format_name, spoiled(fitted[0])) is None:
        faults.append("the SDK's type accepts a spoiled body")
    print(
        f"{format_name}: {len(valid)}/{len(bodies)} valid as given, {len(fitted)} fits, {len(faults)} faults"
    )
    for why in faults[:3]:
        print(why[:2000])
    return not faults


def main() -> int:
    snugfit, *formats = sys.argv[1:]
    rows = [json.loads(line) for line in sys.stdin]
    passed = [
        check(snugfit, name, [row["request"] for row in rows if row["format"] == name])
        for name in formats or validators()
    ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
