"""A session that the real Codex wrote, played into a home as if it happened now."""

import re
import time
from pathlib import Path

from agent_island.demo.writers import stamp

ROLLOUT = next((Path(__file__).parents[1] / "packaging" / "recorded").glob("rollout-*.jsonl"))
SESSION_ID = ROLLOUT.stem[-36:]


def play(codex_home):
    folder = codex_home / "sessions" / time.strftime("%Y/%m/%d")
    folder.mkdir(parents=True, exist_ok=True)
    now = time.time()
    text = re.sub(r'(?<=")\d{4}-\d\d-\d\dT[\d:.]+Z(?=")', stamp(now), ROLLOUT.read_text("utf-8"))
    text = re.sub(r'(?<=ted_at":)\d{10}|(?<=ted_at_ms":)\d{10}', str(int(now)), text)
    (folder / ROLLOUT.name).write_bytes(text.encode())
