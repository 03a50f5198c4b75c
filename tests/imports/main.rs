//! Imports go one way: in no crate do source files use each other's items in a cycle.

mod graph;
mod modules;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use self::graph::cycles;

#[test]
fn no_crate_has_a_cycle_of_imports() {
    let mut cargo = Command::new(env!("CARGO"));
    let metadata = cargo.args(["metadata", "--no-deps", "--format-version=1"]).output().unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let workspace = Path::new(metadata["workspace_root"].as_str().unwrap());
    let targets = metadata["packages"].as_array().unwrap().iter().flat_map(|package| package["targets"].as_array());
    let crates = targets.flatten().filter(|target| !["test", "bench"].iter().any(|kind| target["kind"][0] == *kind));
    let roots = Vec::from_iter(crates.map(|target| Path::new(target["src_path"].as_str().unwrap())));
    assert!(roots.contains(&&*workspace.join("model/src/lib.rs")), "{roots:?}");

    let found = Vec::from_iter(roots.iter().flat_map(|root| cycles(root, workspace)));
    assert!(found.is_empty(), "these files import each other:\n\n{}", found.join("\n"));
}

/// The cycles of a crate whose files have these names and texts.
fn cycles_of(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    cycles(&folder.path().join("lib.rs"), folder.path())
}

#[test]
fn a_cycle_is_found_through_re_exports_and_printed() {
    let found = cycles_of(&[
        ("lib.rs", "mod a; mod b; pub use a::A as Renamed; pub use b::*;"),
        ("a.rs", "use crate::B; pub struct A;"),
        ("b/mod.rs", "mod inner; pub use self::inner::B;"),
        ("b/inner.rs", "pub struct B(crate::Renamed);"),
    ]);
    assert_eq!(found, ["a.rs uses `B` of b/inner.rs\nb/inner.rs uses `A` of a.rs\n"]);
}

#[test]
fn a_parent_and_its_child_are_a_cycle_only_if_each_uses_the_other() {
    let parents = [
        ("pub use child::make;", false),
        ("pub use child::make; fn f(make: u8) -> u8 { make }", false),
        ("#[cfg(test)] mod tests { use super::child::make; }", false),
        ("use child::make;", true),
        ("pub use child::make; fn f() { make(); }", true),
        ("fn f() { child::make(); }", true),
        ("fn f() { use child::{self as c}; c::make(); }", true),
        ("fn f() { assert!(matches!(child::make(), Shared)); }", true),
        ("mod inline { use super::child::*; fn f() { make(); } }", true),
    ];
    for (parent, is_cycle) in parents {
        let found = cycles_of(&[
            ("lib.rs", &format!("mod child; pub struct Shared; {parent}")),
            ("child.rs", "use super::Shared; pub fn make() -> Shared { Shared }"),
        ]);
        assert_eq!(found.len(), usize::from(is_cycle), "{parent}");
    }
}
