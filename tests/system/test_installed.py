"""Tilewright as a stranger meets it: installed outside the checkout, and used as the manual says."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from conftest import ROOT

CRATES = ["model", "rtl", "eda", "formula", "design", "hdl", "host", "sim", "explore"]
# Every build here shares the dependencies.
ENVIRONMENT = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target/installed")}


def shell(script, folder, programs=""):
    environment = ENVIRONMENT | {"PATH": f"{programs}/bin:{os.environ['PATH']}"}
    subprocess.run(["bash", "-euxc", script], cwd=folder, env=environment, check=True)


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert found, f"{page} has no {language}"
    return found


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "tilewright"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", "target", "*_cache", "__pycache__"))
    shell("git init -q && git add . && git -c user.name=test -c user.email= commit -qm Everything", folder)
    return folder


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    root = tmp_path_factory.mktemp("git")
    shell(f"cargo install --debug --locked --root . --git {repository.as_uri()} tilewright", root)
    return root


def test_the_packages_install_and_work_in_an_empty_folder(repository, tmp_path):
    shell(
        "cargo package --no-verify -p tilewright" + "".join(f" -p tilewright-{crate}" for crate in CRATES), repository
    )
    for package in (ROOT / "target/installed/package").glob("*.crate"):
        with tarfile.open(package) as archive:
            archive.extractall(tmp_path)
    [root] = tmp_path.glob("tilewright-[0-9]*")
    version = root.name.removeprefix("tilewright-")
    patches = [
        f"""--config 'patch.crates-io.tilewright-{crate}.path="tilewright-{crate}-{version}"'""" for crate in CRATES
    ]
    shell(f"cargo install --debug --root . --path {root} {' '.join(patches)}", tmp_path)

    (tmp_path / "empty").mkdir()
    script = """
        tilewright new mine
        head -c 600 /dev/zero >in.raw
        tilewright run mine/design.toml --in src=in.raw --shape x=30,y=20 --out dst=out.png
        tilewright verify mine/design.toml
        tilewright synth mine/design.toml --part ecp5-85f --area-only
        tilewright completions bash | bash -n
    """
    shell(script, tmp_path / "empty", tmp_path)


def test_the_tutorial_and_the_manuals_code(repository, from_git, tmp_path):
    (tmp_path / "tilewright").symlink_to(repository)
    installation, *steps, cargo_test = blocks("docs/tutorial.md", "sh")
    assert installation.startswith("cargo install")
    shell("".join(steps), tmp_path, from_git)

    code = [block for page in ["tutorial", "driver"] for block in blocks(f"docs/{page}.md", "rust")]
    modules = [f"mod block{number} {{\n{block}}}\n" for number, block in enumerate(code)]
    (tmp_path / "peaks/src").mkdir()
    (tmp_path / "peaks/src/lib.rs").write_text("#![cfg(test)]\n#![deny(warnings)]\n" + "".join(modules))
    (tmp_path / "peaks/host.toml").write_text(blocks("docs/driver.md", "toml")[0])
    # The same versions of the dependencies, so that they are not built again.
    shutil.copy(ROOT / "Cargo.lock", tmp_path / "peaks")
    shell(
        f"export CARGO_PROFILE_DEV_OPT_LEVEL=1 CARGO_PROFILE_DEV_DEBUG=line-tables-only\n{cargo_test}",
        tmp_path / "peaks",
    )


@pytest.mark.parametrize("page", ["README.md", "docs/tuning.md"])
def test_the_commands_of_a_page(page, repository, from_git):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("tilewright ")]
    shell("\n".join(lines), repository, from_git)
