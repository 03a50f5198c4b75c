"""`predict`, `tune`, and the trace and page of `run`, through the command."""

import json
import re

import numpy as np

from conftest import ROOT

CROSS = ROOT / "examples/cross/design.toml"


def test_the_trace_and_the_page_have_every_tile_in_order(tilewright, tmp_path, camera):
    page, trace = tmp_path / "page.html", tmp_path / "trace.json"
    tilewright.run("examples/square/design.toml", "dst", "--report", page, "--trace", trace, src=camera[:64, :128])
    counters = tilewright.report

    events = json.loads(trace.read_text())["traceEvents"]
    titles = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    spans = {
        title: [event["args"] for event in events if event["ph"] == "X" and event["tid"] == track]
        for track, title in titles.items()
    }
    stages = zip(spans["import src"], spans["kernel holds dst"], spans["export dst"], strict=True)
    for tile, (imported, computed, exported) in enumerate(stages):
        assert imported["tile"] == computed["tile"] == exported["tile"] == tile
        assert imported["cycle"] + imported["cycles"] <= computed["cycle"]
        assert computed["cycle"] + computed["cycles"] <= exported["cycle"] < counters["cycles"]
    assert len(spans["export dst"]) == counters["tiles"] == 4

    text = page.read_text()
    job = json.loads(re.search(r'id="job">(.*?)</script>', text)[1])
    assert job["counters"] == counters
    assert [picture["image"][:22] for picture in job["pictures"]] == ["data:image/png;base64,"] * 2
    assert "http" not in text.replace(json.dumps(job["pictures"], separators=(",", ":")), "")


def test_the_winner_is_written_and_runs_as_predicted(tilewright, tmp_path):
    design = tmp_path / "design.toml"
    design.write_text(CROSS.read_text().replace("[tiling]", "[tiling]  # Tuned."))
    job = ["--shape", "x=300,y=200", "--memory", "pcie"]
    tuned = tilewright("tune", design, *job, "--brams", 16, "--confirm", 1, "--write")
    assert tuned["best"]["cycles"] < tuned["cycles_now"]
    assert "[tiling]  # Tuned." in design.read_text()

    predicted = tilewright("predict", design, *job)
    assert (predicted["cycles"], predicted["bram"]) == (tuned["best"]["predicted_cycles"], tuned["best"]["bram"])
    tilewright.run(design, "dst", *job, src=np.zeros((200, 300), np.uint8))
    assert tilewright.report["cycles"] == tuned["best"]["cycles"]
    for figure in ["read_beats", "write_beats", "tiles"]:
        assert tilewright.report[figure] == predicted[figure]
