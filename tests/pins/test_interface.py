"""Scripts written for the first release keep working: its flags, exit codes and JSON fields are all still there."""

import json

from pin_kit import PINS, interface

from conftest import RENDER


def test_nothing_is_taken_away(render):
    now = interface(RENDER, render.folder)
    pinned = json.loads((PINS / "interface.json").read_text())
    lost = {command: sorted(set(facts) - set(now[command])) for command, facts in pinned.items()}
    assert {command: facts for command, facts in lost.items() if facts} == {}
