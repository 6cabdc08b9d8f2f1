//! The rules of `docs/architecture.md` that the compiler and rustfmt can't enforce.

use std::{collections::BTreeSet, fs};

use crate::support::{names_in, project};

const MAX_COLUMNS: usize = 110;

/// The folders of `src`. Each may import only from those before it.
const FOLDERS: [&str; 12] = [
    "base", "format", "schema", "memory", "evidence", "rewrite", "product", "server", "commands", "render",
    "cli", "library",
];

const PRODUCTS: [&str; 3] = ["consul", "nomad", "vault"];

/// The most files outside their own folders that may name Nomad or Vault.
const MAX_NAMING_PRODUCTS: usize = 20;

/// Each Rust file below a folder of the project: its path from the project, and its text.
fn sources(folder: &str) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for name in names_in(&project(folder)) {
        let path = format!("{folder}/{name}");
        if project(&path).is_dir() {
            files.extend(sources(&path));
        } else if name.ends_with(".rs") {
            files.push((path.clone(), fs::read_to_string(project(&path)).unwrap()));
        }
    }
    files
}

/// The modules that a file names in a path, such as `base` and `error` in `crate::base::error::Error`.
fn modules_named(text: &str) -> BTreeSet<String> {
    let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n");
    let before_each = code.match_indices("::").map(|(at, _)| &code[..at]);
    before_each
        .filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().map(Into::into))
        .collect()
}

/// The folders at the top of `src` that a file imports from.
fn folders_imported(text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for (at, start) in text.match_indices("crate::") {
        let mut depth = 0;
        let mut is_first = true;
        // In `crate::{a::{b, c}, d::e}`, the folders are the first words at depth 1.
        for piece in text[at + start.len()..].split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
            if is_first && !word.is_empty() {
                found.insert(word.to_owned());
                is_first = false;
            }
            depth += i32::from(piece.ends_with('{')) - i32::from(piece.ends_with('}'));
            is_first |= depth == 1 && piece.ends_with(',');
            if depth <= 0 {
                break;
            }
        }
    }
    found
}

#[test]
fn imports_run_one_way() {
    let mut expected = FOLDERS.to_vec();
    expected.sort();
    let mut folders = names_in(&project("src"));
    folders.retain(|name| project("src").join(name).is_dir());
    assert_eq!(folders, expected);

    for (rank, folder) in FOLDERS.iter().enumerate() {
        for (path, text) in sources(&format!("src/{folder}")) {
            let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            let imported = folders_imported(&code);
            let later: Vec<_> =
                FOLDERS[rank + 1..].iter().filter(|later| imported.contains(**later)).collect();
            assert!(later.is_empty(), "{path} imports from {later:?}");
        }
    }
}

#[test]
fn the_search_for_imports_finds_each_form() {
    let text = "use crate::{base::{a, format}, cli::b};\nfn f() { crate::render::g(x, server) }";
    assert_eq!(Vec::from_iter(folders_imported(text)), ["base", "cli", "render"]);
}

/// Consul is the exception, since it can be Vault's storage.
#[test]
fn nomad_and_vault_import_from_no_other_product() {
    for product in ["nomad", "vault"] {
        for (path, text) in sources(&format!("src/product/{product}")) {
            let named = modules_named(&text);
            let others: Vec<_> =
                PRODUCTS.iter().filter(|other| **other != product && named.contains(**other)).collect();
            assert!(others.is_empty(), "{path} imports from {others:?}");
        }
    }
}

#[test]
fn few_files_outside_their_folders_name_nomad_or_vault() {
    let mut files = sources("src");
    files.retain(|(path, text)| {
        let (path, text) = (path.to_lowercase(), text.to_lowercase());
        ["nomad", "vault"].iter().all(|name| !path.contains(name))
            && (text.contains("nomad") || text.contains("vault"))
    });
    let paths: Vec<String> = files.into_iter().map(|(path, _)| path).collect();
    assert!(paths.len() <= MAX_NAMING_PRODUCTS, "{paths:#?}");
}

#[test]
fn only_render_and_cli_print() {
    for folder in FOLDERS.iter().filter(|folder| !["render", "cli"].contains(folder)) {
        for (path, text) in sources(&format!("src/{folder}")) {
            let mut code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            let prints = |line: &str| {
                ["print!", "println!", "io::stdout", "io::stderr"].iter().any(|call| line.contains(call))
            };
            assert!(!code.any(prints), "{path} prints");
        }
    }
}

#[test]
fn no_line_is_too_long() {
    let mut found = Vec::new();
    for (path, text) in ["src", "tests", "benches"].map(sources).concat() {
        let long = text.lines().enumerate().filter(|(_, line)| line.chars().count() > MAX_COLUMNS);
        found.extend(long.map(|(index, _)| format!("{path}:{}", index + 1)));
    }
    assert!(found.is_empty(), "these lines are over {MAX_COLUMNS} columns: {found:#?}");
}
