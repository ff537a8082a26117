//! Each folder imports only those listed before it, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use syn::visit::{self, Visit};
use tinyvote_tests::root;
use walkdir::WalkDir;

/// Each crate's folders and top-level files, in order. Its root comes last, and has no name.
const CRATES: [(&str, &str); 3] = [
    (
        "model-format",
        "limits proved error values layout model link write",
    ),
    (
        "firmware",
        "error math input infer run events store sensor device app scan",
    ),
    (
        "host-trainer",
        "base data learn model frontend task deliver train measure report reproduce cli main",
    ),
];

/// A path from the crate's root.
type Path = Vec<String>;

/// What one file mentions, outside its unit tests.
#[derive(Default)]
struct Mentions {
    /// The module that the visitor is in.
    module: Path,
    paths: Vec<Path>,
    /// What each `use` calls its item.
    names: BTreeMap<String, Path>,
}

impl Mentions {
    /// Another crate's path ends up below this module, where it finds nothing but this file.
    fn absolute(&self, segments: impl IntoIterator<Item = String>) -> Path {
        let mut path = self.module.clone();
        for segment in segments {
            match segment.as_str() {
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                "self" => {}
                _ => path.push(segment),
            }
        }
        path
    }

    fn add_tree(&mut self, above: &[String], tree: &syn::UseTree) {
        let with = |last: &syn::Ident| [above, &[last.to_string()]].concat();
        let (path, name) = match tree {
            syn::UseTree::Path(step) => return self.add_tree(&with(&step.ident), &step.tree),
            syn::UseTree::Group(all) => {
                return all.items.iter().for_each(|one| self.add_tree(above, one));
            }
            syn::UseTree::Name(last) => (with(&last.ident), None),
            syn::UseTree::Rename(last) => (with(&last.ident), Some(last.rename.to_string())),
            syn::UseTree::Glob(_) => (above.to_vec(), Some("*".into())),
        };
        let path = self.absolute(path);
        let name = name.or(path.last().cloned()).unwrap_or_default();
        self.names.insert(name, path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Mentions {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            let segments = path.segments.iter().map(|step| step.ident.to_string());
            self.paths.push(self.absolute(segments));
        }
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            self.module.push(item.ident.to_string());
            visit::visit_item_mod(self, item);
            self.module.pop();
        }
    }
}

/// The files of a crate, by their modules.
struct Crate(BTreeMap<Path, Mentions>);

impl Crate {
    fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let parse = |(file, source): (&str, &str)| {
            let steps = file.trim_end_matches(".rs").split('/');
            let steps = steps.filter(|step| !["mod", "lib"].contains(step));
            let mut mentions = Mentions {
                module: steps.map(String::from).collect(),
                ..Mentions::default()
            };
            mentions.visit_file(&syn::parse_file(source).unwrap());
            (mentions.module.clone(), mentions)
        };
        Self(files.into_iter().map(parse).collect())
    }

    /// The file that defines `path`, after any re-exports.
    fn home(&self, path: &[String]) -> Path {
        let is_file = |depth: &usize| self.0.contains_key(&path[..*depth]);
        let (file, rest) = path.split_at((0..=path.len()).rfind(is_file).unwrap());
        match rest.first().and_then(|name| self.0[file].names.get(name)) {
            Some(source) if !source.starts_with(&path[..=file.len()]) => {
                self.home(&[source, &rest[1..]].concat())
            }
            _ => file.to_vec(),
        }
    }

    fn imports(&self, file: &Path) -> BTreeSet<Path> {
        let homes = self.0[file].paths.iter().map(|path| self.home(path));
        homes.filter(|home| home != file).collect()
    }

    fn faults(&self, order: &str) -> Vec<String> {
        let place = |file: &Path| match file.first() {
            // A fault lies beside the code that raises it, and the one error holds them all.
            _ if file.last().is_some_and(|name| name.ends_with("error"))
                && file.len() > 1
                && order.starts_with("base") =>
            {
                0
            }
            Some(folder) => (order.split(' ').position(|known| known == folder))
                .unwrap_or_else(|| panic!("{folder} has no place in the order")),
            None => usize::MAX,
        };
        let imports = BTreeMap::from_iter(self.0.keys().map(|file| (file, self.imports(file))));
        let mut faults = Vec::new();
        for (&file, direct) in &imports {
            let later = direct.iter().filter(|other| place(other) > place(file));
            let name = file.join("/");
            faults.extend(later.map(|other| format!("{name} imports {}", other.join("/"))));
            let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(direct));
            while let Some(other) = next.pop() {
                if reached.insert(other) {
                    next.extend(&imports[other]);
                }
            }
            if reached.contains(file) {
                faults.push(format!("{name} is in a circle"));
            }
        }
        faults
    }
}

#[test]
fn imports_point_one_way() {
    let mut faults = Vec::new();
    for (name, order) in CRATES {
        let folder = root().join(name).join("src");
        let entries = WalkDir::new(&folder).into_iter();
        let entries = entries.filter_entry(|entry| entry.path().file_stem().unwrap() != "tests");
        let paths = entries.map(|entry| entry.unwrap().into_path());
        let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
        let files = Vec::from_iter(paths.map(|path| {
            let file = path.strip_prefix(&folder).unwrap().display().to_string();
            (file, fs::read_to_string(path).unwrap())
        }));
        let found = Crate::new(files.iter().map(|(a, b)| (&**a, &**b))).faults(order);
        faults.extend(found.iter().map(|fault| format!("{name}: {fault}")));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn a_climb_and_a_circle_are_found_behind_re_exports() {
    let files = [
        ("lib.rs", "pub use high::Top;"),
        ("low.rs", "fn f() { crate::Top::new() }"),
        ("high/mod.rs", "pub use a::{Top, Other as Renamed};"),
        ("high/a.rs", "use super::{b::{self}, c::C};"),
        ("high/b.rs", "use crate::high::Renamed;"),
        ("high/c.rs", "use std::fmt; mod tests { use crate::Top; }"),
    ];
    assert_eq!(
        Crate::new(files).faults("low high"),
        [
            "high/a is in a circle",
            "high/b is in a circle",
            "low imports high/a"
        ]
    );
}
