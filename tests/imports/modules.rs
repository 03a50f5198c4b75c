//! What each module of a crate defines, imports and mentions.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Ident, Item, ItemMod, ItemUse, UseTree, Visibility};

/// A path as it is written, such as `super::walk::Step`.
pub type Segments = Vec<String>;

/// Modules refer to each other by their indices in the crate's list, where the root is first.
#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    pub parent: Option<usize>,
    pub children: HashMap<String, usize>,
    pub items: HashSet<String>,
    /// The names that `use` brings in, public or not.
    pub imports: HashMap<String, Segments>,
    pub globs: Vec<Segments>,
    /// Every path in its code, and those of its private `use`s.
    pub mentions: Vec<Segments>,
}

/// The modules of the crate whose root is the file `root`, without those for tests.
pub fn read_crate(root: &Path) -> Vec<Module> {
    let modules = vec![Module { file: root.into(), ..Module::default() }];
    let mut reader = Reader { modules, current: 0, folder: root.with_file_name(""), variables: HashSet::new() };
    reader.visit_file(&parse(root));
    reader.modules
}

fn parse(file: &Path) -> syn::File {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

struct Reader {
    modules: Vec<Module>,
    current: usize,
    /// Where the files of the current module's children are.
    folder: PathBuf,
    /// Those of the current item, which hide functions of the same names.
    variables: HashSet<String>,
}

impl Reader {
    fn module(&mut self) -> &mut Module {
        &mut self.modules[self.current]
    }

    fn mention(&mut self, path: Segments) {
        if !matches!(&path[..], [name] if self.variables.contains(name)) {
            self.module().mentions.push(path);
        }
    }

    fn import(&mut self, mut path: Segments, tree: &UseTree, is_private: bool) {
        let (last, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree, is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree, is_private));
            }
            UseTree::Glob(_) => return self.module().globs.push(path),
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(renamed) => (&renamed.ident, Some(renamed.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        if is_private {
            self.module().mentions.push(path.clone());
        }
        self.module().imports.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path);
    }
}

fn name_of(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &Item) {
        self.module().items.extend(name_of(item).map(Ident::to_string));
        let outer = std::mem::take(&mut self.variables);
        visit::visit_item(self, item);
        self.variables = outer;
    }

    fn visit_item_mod(&mut self, item: &ItemMod) {
        let mut conditions = item.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        if conditions.any(|condition| condition.parse_args::<Ident>().is_ok_and(|word| word == "test")) {
            return;
        }
        let (name, parent, child) = (item.ident.to_string(), self.current, self.modules.len());
        self.folder.push(&name);
        let file = match (&item.content, self.folder.with_extension("rs")) {
            (Some(_), _) => self.module().file.clone(),
            (None, beside) if beside.exists() => beside,
            (None, _) => self.folder.join("mod.rs"),
        };
        self.module().children.insert(name, child);
        self.modules.push(Module { file: file.clone(), parent: Some(parent), ..Module::default() });
        self.current = child;
        match &item.content {
            Some((_, items)) => items.iter().for_each(|item| self.visit_item(item)),
            None => self.visit_file(&parse(&file)),
        }
        self.current = parent;
        self.folder.pop();
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.import(Vec::new(), &item.tree, matches!(item.vis, Visibility::Inherited));
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        // A constant or a unit struct in a pattern looks like a variable, but for its capital.
        let name = pattern.ident.to_string();
        if name.starts_with(char::is_uppercase) {
            self.mention(vec![name]);
        } else {
            self.variables.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    /// The arguments of macros and attributes have no grammar, so their paths are picked from the tokens.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let tokens = Vec::from_iter(tokens.clone());
        let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
        let mut path = Segments::new();
        for (index, token) in tokens.iter().enumerate() {
            match (token, &tokens[..index], &tokens[index + 1..]) {
                (TokenTree::Group(group), ..) => self.visit_token_stream(&group.stream()),
                // A field or a method, and not the end of a range.
                (TokenTree::Ident(_), [.., owner, dot], _) if is(dot, '.') && !is(owner, '.') => {}
                (TokenTree::Ident(name), _, [first, second, TokenTree::Ident(_), ..])
                    if is(first, ':') && is(second, ':') =>
                {
                    path.push(name.to_string());
                }
                (TokenTree::Ident(name), ..) => {
                    path.push(name.to_string());
                    self.mention(std::mem::take(&mut path));
                }
                _ => {}
            }
        }
    }
}
