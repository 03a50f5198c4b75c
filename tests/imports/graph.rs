//! Which files of a crate use which. Re-exports are followed to the file that defines an item.

use std::collections::BTreeSet;
use std::path::Path;

use petgraph::algo::{astar, tarjan_scc};
use petgraph::graphmap::DiGraphMap;

use super::modules::{Module, read_crate};

/// Globs may import each other, so a search that has followed this many imports is going round.
const MOST_IMPORTS: usize = 8;

#[derive(Clone, Copy)]
enum Target<'a> {
    Module(usize),
    Item { module: usize, name: &'a str },
}

/// What `path` names in the module `from`, unless that is in another crate.
fn resolve<'a>(modules: &'a [Module], from: usize, path: &'a [String], depth: usize) -> Option<Target<'a>> {
    let mut target = Target::Module(from);
    for (index, name) in path.iter().enumerate() {
        // What follows an item is a variant or a method of it.
        let Target::Module(module) = target else { break };
        let child = modules[module].children.get(name);
        target = match name.as_str() {
            "crate" => Target::Module(0),
            "self" => target,
            "super" => Target::Module(modules[module].parent?),
            // A module may share its name with a function, and only the module can have a path after it.
            _ if child.is_some() && index + 1 < path.len() => Target::Module(*child?),
            _ => match look_up(modules, module, name, depth) {
                // Only a macro can have defined it.
                None if index > 0 && !modules[module].imports.contains_key(name) => Target::Item { module, name },
                found => found?,
            },
        };
    }
    Some(target)
}

fn look_up<'a>(modules: &'a [Module], module: usize, name: &'a str, depth: usize) -> Option<Target<'a>> {
    let Module { items, imports, children, globs, .. } = modules.get(module).filter(|_| depth < MOST_IMPORTS)?;
    if items.contains(name) {
        return Some(Target::Item { module, name });
    }
    if let Some(path) = imports.get(name) {
        return resolve(modules, module, path, depth + 1);
    }
    let in_glob = |glob: &'a Vec<String>| match resolve(modules, module, glob, depth + 1)? {
        Target::Module(source) => look_up(modules, source, name, depth + 1),
        Target::Item { .. } => None,
    };
    children.get(name).map(|&child| Target::Module(child)).or_else(|| globs.iter().find_map(in_glob))
}

/// The shortest cycle through each file of the crate at `root` that is on one, with a line for each import.
/// Files are named from `base`.
pub fn cycles(root: &Path, base: &Path) -> Vec<String> {
    let modules = read_crate(root);
    let file = |module: usize| modules[module].file.strip_prefix(base).unwrap();
    let mut graph = DiGraphMap::new();
    for (user, module) in modules.iter().enumerate() {
        for path in &module.mentions {
            if let Some(Target::Item { module, name }) = resolve(&modules, user, path, 0)
                && file(module) != file(user)
            {
                graph.add_edge(file(user), file(module), name);
            }
        }
    }

    let mut cycles = BTreeSet::new();
    for start in tarjan_scc(&graph).into_iter().filter(|files| files.len() > 1).flatten() {
        let ways_back = graph.neighbors(start).filter_map(|next| astar(&graph, next, |at| at == start, |_| 1, |_| 0));
        let (_, mut files) = ways_back.min().unwrap();
        // One cycle is printed once, whichever of its files it was found from.
        let first = (0..files.len()).min_by_key(|&index| files[index]).unwrap();
        files.rotate_left(first);
        let lines = files
            .iter()
            .zip(files.iter().cycle().skip(1))
            .map(|(&user, &used)| format!("{} uses `{}` of {}\n", user.display(), graph[(user, used)], used.display()));
        cycles.insert(String::from_iter(lines));
    }
    cycles.into_iter().collect()
}
